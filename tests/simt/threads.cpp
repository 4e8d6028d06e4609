/* Runs a grid. A thread runs until it must wait, and a warp until it reaches __syncthreads, so a
 * missing barrier reads data that is not there yet in one direction or the other. */
#include <cstdio>
#include <cstdlib>
#include <sanitizer/common_interface_defs.h>
#include <string>
#include <ucontext.h>

#include "cuda_runtime.h"
#include "tests/simt/trace.h"

dim3 threadIdx, blockIdx, gridDim;

namespace {

constexpr unsigned WARP = 32, MOST_THREADS = 256;
/* The extra lines keep the stacks' tops in different cache sets. */
constexpr size_t STACK_BYTES = (32 << 10) + 5 * 64;

enum class wait { EXCHANGE, WARP_BARRIER, NAP, BLOCK_BARRIER, FINISHED };

struct context {
    void *registers[5];
};

struct fibre : context {
    wait waits_for;
    int line;
    unsigned exchanges;
};

context scheduler;
fibre fibres[MOST_THREADS];
alignas(64) char stacks[MOST_THREADS][STACK_BYTES];
uint64_t exchanged[2][WARP]; /* two, since a lane gives again before the later ones have read */
void *kernel_closure;
simt::closure_function *run_kernel;
unsigned last_lane, lane_step; /* of the warp that is running */

#ifdef __x86_64__
/* A jump from within a call would leave the processor's stack of return addresses one too deep, and
 * every return after it would be mispredicted. */
[[gnu::noinline, gnu::no_sanitize_address]] void switch_to(context &from, context &to) {
    void **saved = from.registers, **loaded = to.registers;
    asm volatile("leaq 1f(%%rip), %%rax\n"
                 "movq %%rax, (%0)\n movq %%rsp, 8(%0)\n movq %%rbp, 16(%0)\n"
                 "movq 8(%1), %%rsp\n movq 16(%1), %%rbp\n jmpq *(%1)\n"
                 "1:"
                 : "+D"(saved), "+S"(loaded)
                 :
                 : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
                   "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                   "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

/* The stack is as a call would leave it, with a null return address. */
void enter(fibre &fresh, char *stack, void (*function)()) {
    fresh.registers[0] = reinterpret_cast<void *>(function);
    fresh.registers[1] = stack + STACK_BYTES - sizeof(void *);
    switch_to(scheduler, fresh);
}
#else
[[gnu::noinline, gnu::no_sanitize_address]] void jump(context &to) {
    __builtin_longjmp(to.registers, 1);
}

/* swapcontext would make two system calls. `start` is given for a fibre's first run. */
[[gnu::noinline, gnu::no_sanitize_address]] void switch_to(context &from, context &to,
                                                           const ucontext_t *start = nullptr) {
    if (__builtin_setjmp(from.registers) == 0) {
        if (start) setcontext(start);
        jump(to);
    }
}

[[gnu::noinline]] void enter(fibre &fresh, char *stack, void (*function)()) {
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {stack, 0, STACK_BYTES};
    makecontext(&start, function, 0);
    switch_to(scheduler, fresh, &start);
}
#endif

/* AddressSanitizer must know which stack is in use. It is told that the fibres share one, so that a
 * switch from one lane to the next is no news to it. */
template <class Switch> void among_fibres(Switch there_and_back) {
#ifdef __SANITIZE_ADDRESS__
    static void *fibres_fake_stack;
    void *own_fake_stack = nullptr;
    const void *own_stack = nullptr;
    size_t own_bytes = 0;
    __sanitizer_start_switch_fiber(&own_fake_stack, stacks, sizeof stacks);
    __sanitizer_finish_switch_fiber(fibres_fake_stack, &own_stack, &own_bytes);
    there_and_back();
    __sanitizer_start_switch_fiber(&fibres_fake_stack, own_stack, own_bytes);
    __sanitizer_finish_switch_fiber(own_fake_stack, nullptr, nullptr);
#else
    there_and_back();
#endif
}

void suspend(wait what, int line) {
    fibre &self = fibres[threadIdx.x];
    self.waits_for = what;
    self.line = line;
    switch_to(self, threadIdx.x == last_lane ? scheduler : fibres[threadIdx.x += lane_step]);
}

void serve() {
    for (;;) {
        suspend(wait::FINISHED, 0);
        run_kernel(kernel_closure);
    }
}

void start_fibre(unsigned t) {
    threadIdx.x = last_lane = t;
    among_fibres([t] { enter(fibres[t], stacks[t], serve); });
}

void require_together(unsigned first, unsigned count, const char *complaint) {
    for (unsigned t = first; t < first + count; t++)
        if (fibres[t].waits_for != fibres[first].waits_for || fibres[t].line != fibres[first].line)
            simt::stop(complaint);
}

void run_warp(unsigned first, bool backwards) {
    last_lane = backwards ? first : first + WARP - 1;
    lane_step = backwards ? -1U : 1;
    do {
        threadIdx.x = backwards ? first + WARP - 1 : first;
        among_fibres([] { switch_to(scheduler, fibres[threadIdx.x]); });
        require_together(first, WARP, "a warp's lanes wait in different places");
        simt::trace_warp_paused(first / WARP);
    } while (fibres[first].waits_for < wait::NAP);
}

/* Runs every warp, and then again those that nap, until all are at a barrier or done. */
void run_warps(unsigned threads, bool backwards) {
    constexpr int MOST_NAPS = 1000;
    for (int round = 0, napping = 1; napping; round++) {
        if (round == MOST_NAPS)
            simt::stop("a warp waits for something that no running block will do");
        napping = 0;
        for (unsigned n = 0; n < threads; n += WARP) {
            unsigned first = backwards ? threads - WARP - n : n;
            if (round == 0 || fibres[first].waits_for == wait::NAP) run_warp(first, backwards);
            napping += fibres[first].waits_for == wait::NAP;
        }
    }
}

/* SIMT_REMOVE_BARRIER is FILE:LINE, which shows whether the tests would notice its loss. */
bool is_removed(const char *file, int line) {
    static const char *const removed = std::getenv("SIMT_REMOVE_BARRIER");
    return removed && std::string(file) + ":" + std::to_string(line) == removed;
}

} // namespace

void simt::stop(const char *why) {
    std::fprintf(stderr, "SIMT harness: %s\n", why);
    std::abort();
}

void simt::barrier(bool whole_block, const char *file, int line) {
    if (!is_removed(file, line))
        suspend(whole_block ? wait::BLOCK_BARRIER : wait::WARP_BARRIER, line);
}

void simt::nap() {
    suspend(wait::NAP, 0);
}

const uint64_t *simt::exchange(unsigned mask, uint64_t own) {
    if (mask != 0xffffffffU) stop("only whole warps may shuffle or vote");
    uint64_t *slots = exchanged[fibres[threadIdx.x].exchanges++ % 2];
    slots[threadIdx.x % WARP] = own;
    suspend(wait::EXCHANGE, 0);
    return slots;
}

void simt::run_grid(unsigned blocks, unsigned threads, bool backwards, void *closure,
                    closure_function *run) {
    for (static unsigned started = 0; started < MOST_THREADS; started++) start_fibre(started);
    if (threads > MOST_THREADS || threads % WARP) stop("a block must be 1 to 8 whole warps");
    kernel_closure = closure;
    run_kernel = run;
    gridDim.x = blocks;
    trace_grid(true);
    for (unsigned block = 0; block < blocks; block++) {
        blockIdx.x = backwards ? blocks - 1 - block : block;
        do {
            run_warps(threads, backwards);
            require_together(0, threads, "a block's threads wait in different places");
        } while (fibres[0].waits_for != wait::FINISHED);
        trace_block_ended();
    }
    trace_grid(false);
}
