/* For a function that is compiled anew for each call's constant arguments. */
#pragma once

/* Unoptimised or sanitized, the copies would gain little and take long to compile. */
#if defined(__OPTIMIZE__) && !defined(IS_SANITIZED)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE static inline
#endif
