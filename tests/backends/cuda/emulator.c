// Runs a kernel's blocks one after another, with a fiber for each CUDA thread.
//
// It is stricter than a GPU. A launch fails if an array is indexed out of bounds, or if the threads of a
// block do not all arrive at the same barrier or shuffle. Shared memory starts each block as garbage.
#undef _FORTIFY_SOURCE  // Its longjmp refuses to change stacks.
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { FORWARD, BACKWARD, INTERLEAVED };
enum { FINE, OUT_OF_BOUNDS, DIVERGED };
enum { READY = -1, FINISHED = -2 };  // Any other state is the number of the barrier that a thread is at.
enum { MOST_THREADS = 256, MOST_ARRAYS = 128, STACK_BYTES = 1 << 16 };

typedef struct { char *start; int64_t bytes; } Extent;

void emulated_kernel(int64_t *arguments);
int emulated_shared_arrays(Extent *into);

static jmp_buf scheduler, fibers[MOST_THREADS];
static char *stacks;
static int states[MOST_THREADS], offered[MOST_THREADS], gathered[MOST_THREADS], gathered_sum;
static int thread, threads, block, blocks, order, fault, array_count;
static int64_t *arguments;
static Extent arrays[MOST_ARRAYS];
static uint64_t dice = 1;

static uint32_t roll(void) { return (dice = dice * 6364136223846793005u + 1442695040888963407u) >> 40; }

static void pause_as(int state) {
    states[thread] = state;
    if (!_setjmp(fibers[thread])) _longjmp(scheduler, 1);
}

static void resume(int which) {
    thread = which;
    if (!_setjmp(scheduler)) _longjmp(fibers[thread], 1);
}

static void live(void) {
    for (;;) {
        pause_as(FINISHED);
        emulated_kernel(arguments);
    }
}

static void spawn(int which) {
    static ucontext_t context;
    thread = which;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks + (size_t)which * STACK_BYTES;
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, live, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
}

int nvvm_read_ptx_sreg_tid_x(void) { return thread; }
int nvvm_read_ptx_sreg_ctaid_x(void) { return block; }
int nvvm_read_ptx_sreg_nctaid_x(void) { return blocks; }
#define UNUSED_AXES(name, value) \
    int nvvm_read_ptx_sreg_##name##_y(void) { return value; } \
    int nvvm_read_ptx_sreg_##name##_z(void) { return value; }
UNUSED_AXES(tid, 0) UNUSED_AXES(ctaid, 0) UNUSED_AXES(nctaid, 1)
double nvvm_mul_rn_d(double a, double b) { return a * b; }

uint32_t nvvm_prmt(uint32_t low, uint32_t high, uint32_t picks) {
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t picked = 0;
    for (int i = 0; i < 4; i++) picked |= (bytes >> 8 * (picks >> 4 * i & 7) & 0xFF) << 8 * i;
    return picked;
}

void nvvm_barrier0(int site) { pause_as(site); }

int nvvm_barrier0_popc(int site, int condition) {
    offered[thread] = condition != 0;
    pause_as(site);
    return gathered_sum;
}

int emulated_shuffle(int site, int mask, int mode, int value, int distance, int lowest_lane) {
    if (threads != 32 || mask != -1 || mode != 1 || lowest_lane) fault = DIVERGED;  // All that is modelled.
    offered[thread] = value;
    pause_as(site);
    return gathered[thread < distance ? thread : thread - distance];
}

int emulated_ballot(int site, int mask, int mode, int condition) {
    if (mask != -1 || mode != 3) fault = DIVERGED;
    offered[thread] = condition;
    pause_as(site);
    uint32_t votes = 0;
    for (int lane = 0; lane < 32; lane++) votes |= (uint32_t)gathered[(thread & -32) + lane] << lane;
    return votes;
}

// The tensor cores' product of 16 x 256 and 256 x 8 bits, with operands laid out as the PTX manual has them.
// Lane 4 g + t holds bits 32 t on of each half of: rows g and g + 8 of A, in turn, and column g of B.
void emulated_product(int site, uint32_t *operands, int *sums) {
    static uint32_t a[MOST_THREADS][4], b[MOST_THREADS][2];
    memcpy(a[thread], operands, sizeof *a), memcpy(b[thread], operands + 4, sizeof *b);
    pause_as(site);
    int warp = thread & -32, g = thread % 32 / 4, t = thread % 4;
    for (int i = 0; i < 4; i++) {
        int column = 2 * t + i % 2, lower = i / 2;
        sums[i] = operands[6 + i];
        for (int half = 0; half < 2; half++)
            for (int part = 0; part < 4; part++)
                sums[i] += __builtin_popcount(
                    a[warp + 4 * g + part][2 * half + lower] & b[warp + 4 * column + part][half]);
    }
    pause_as(site);
}

// Called before each access through a pointer, which is also where threads are made to race.
void emulated_access(char *base, char *place, int64_t bytes) {
    int known = 0, inside = 0;
    for (int i = 0; i < array_count && !inside; i++) {
        char *start = arrays[i].start, *end = start + arrays[i].bytes;
        if (base < start || base > end) continue;
        known = 1;
        inside = place >= start && place + bytes <= end;
    }
    if (known && !inside) fault = OUT_OF_BOUNDS;
    if (fault || (order == INTERLEAVED && roll() % 4 == 0)) pause_as(READY);
}

static void run_block(void) {
    for (int i = 0; i < threads; i++) states[i] = READY;
    while (!fault) {
        for (int ran = 1; ran && !fault;) {
            ran = 0;
            int offset = order == INTERLEAVED ? roll() : 0;
            for (int i = 0; i < threads && !fault; i++) {
                int which = order == BACKWARD ? threads - 1 - i : (i + offset) % threads;
                if (states[which] == READY) resume(which), ran = 1;
            }
        }
        for (int i = 0; i < threads && !fault; i++)
            if (states[i] != states[0]) fault = DIVERGED;
        if (states[0] == FINISHED) return;
        gathered_sum = 0;
        for (int i = 0; i < threads; i++) gathered_sum += gathered[i] = offered[i], states[i] = READY;
    }
}

int emulate(int grid, int block_threads, int thread_order, int64_t *values, Extent *given, int given_count) {
    blocks = grid, threads = block_threads, order = thread_order, arguments = values;
    if (!stacks) stacks = malloc((size_t)MOST_THREADS * STACK_BYTES), fault = DIVERGED;
    for (int i = 0; fault && i < threads; i++) spawn(i);  // A fault leaves fibers in mid-kernel.
    fault = FINE;
    int shared_count = emulated_shared_arrays(arrays);
    memcpy(arrays + shared_count, given, given_count * sizeof(Extent));
    array_count = shared_count + given_count;
    for (int i = 0; i < blocks && !fault; i++) {
        block = order == FORWARD ? i : blocks - 1 - i;
        for (int j = 0; j < shared_count; j++) memset(arrays[j].start, 0x5A, arrays[j].bytes);
        run_block();
    }
    return fault;
}
