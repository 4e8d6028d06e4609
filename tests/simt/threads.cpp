/* Runs a grid. A thread runs until it must wait, and a warp until it reaches __syncthreads, so a
 * missing barrier reads data that is not there yet in one direction or the other. */
#include <cstdio>
#include <cstdlib>
#include <sanitizer/common_interface_defs.h>
#include <string>
#include <ucontext.h>

#include "cuda_runtime.h"

dim3 threadIdx, blockIdx, gridDim;

namespace {

constexpr unsigned WARP = 32, MOST_THREADS = 256;
/* The odd 64 bytes keep the stacks' tops in different cache sets. */
constexpr size_t STACK_BYTES = (32 << 10) + 5 * 64;

enum class wait { EXCHANGE, WARP_BARRIER, BLOCK_BARRIER, FINISHED };

struct context {
    void *registers[5];
    const void *stack;
    size_t stack_bytes;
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
const std::function<void()> *kernel;

void announce_leaving([[maybe_unused]] const context &to, [[maybe_unused]] void **fake_stack) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(fake_stack, to.stack, to.stack_bytes);
#endif
}

void announce_arrival([[maybe_unused]] bool from_scheduler, [[maybe_unused]] void *fake_stack) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, from_scheduler ? &scheduler.stack : nullptr,
                                    from_scheduler ? &scheduler.stack_bytes : nullptr);
#endif
}

[[gnu::noinline, gnu::no_sanitize_address]] void jump(context &to) {
    __builtin_longjmp(to.registers, 1);
}

/* swapcontext would make two system calls. `start` is given for a fibre's first run. */
[[gnu::noinline, gnu::no_sanitize_address]] void switch_to(context &from, context &to,
                                                           const ucontext_t *start = nullptr) {
    void *fake_stack = nullptr;
    announce_leaving(to, &fake_stack);
    if (__builtin_setjmp(from.registers) == 0) {
        if (start) setcontext(start);
        jump(to);
    }
    announce_arrival(&from != &scheduler, fake_stack);
}

void suspend(wait what, int line) {
    fibre &self = fibres[threadIdx.x];
    self.waits_for = what;
    self.line = line;
    switch_to(self, scheduler);
}

void serve() {
    announce_arrival(true, nullptr);
    for (;;) {
        suspend(wait::FINISHED, 0);
        (*kernel)();
    }
}

bool start_fibres() {
    for (unsigned t = 0; t < MOST_THREADS; t++) {
        ucontext_t start;
        getcontext(&start);
        start.uc_stack = {stacks[t], 0, STACK_BYTES};
        makecontext(&start, serve, 0);
        fibres[t].stack = stacks[t];
        fibres[t].stack_bytes = STACK_BYTES;
        threadIdx.x = t;
        switch_to(scheduler, fibres[t], &start);
    }
    return true;
}

void require_together(unsigned first, unsigned count, const char *complaint) {
    for (unsigned t = first; t < first + count; t++)
        if (fibres[t].waits_for != fibres[first].waits_for || fibres[t].line != fibres[first].line)
            simt::stop(complaint);
}

void run_warp(unsigned first, bool backwards) {
    do {
        for (unsigned lane = 0; lane < WARP; lane++) {
            threadIdx.x = first + (backwards ? WARP - 1 - lane : lane);
            switch_to(scheduler, fibres[threadIdx.x]);
        }
        require_together(first, WARP, "a warp's lanes wait in different places");
    } while (fibres[first].waits_for < wait::BLOCK_BARRIER);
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

const uint64_t *simt::exchange(unsigned mask, uint64_t own) {
    if (mask != 0xffffffffU) stop("only whole warps may shuffle or vote");
    uint64_t *slots = exchanged[fibres[threadIdx.x].exchanges++ % 2];
    slots[threadIdx.x % WARP] = own;
    suspend(wait::EXCHANGE, 0);
    return slots;
}

void simt::run_grid(unsigned blocks, unsigned threads, bool backwards,
                    const std::function<void()> &thread) {
    [[maybe_unused]] static const bool started = start_fibres();
    if (threads > MOST_THREADS || threads % WARP) stop("a block must be 1 to 8 whole warps");
    kernel = &thread;
    gridDim.x = blocks;
    for (unsigned block = 0; block < blocks; block++) {
        blockIdx.x = backwards ? blocks - 1 - block : block;
        do {
            for (unsigned first = 0; first < threads; first += WARP)
                run_warp(backwards ? threads - WARP - first : first, backwards);
            require_together(0, threads, "a block's threads wait in different places");
        } while (fibres[0].waits_for != wait::FINISHED);
    }
}
