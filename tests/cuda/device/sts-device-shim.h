/* Makes CUDA device code plain C++, for the emulator of sts-emulator.h. Include it after the
 * headers of host libraries, which use some of the names that it defines, and before the kernels.
 *
 * Plain __shared__ memory works, but keeps the last block's values; STS_SHARED() starts as 0xFF in
 * every block. `extern __shared__` is no C++, so write STS_DYNAMIC_SHARED(). */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>
#include <utility>

#include "tests/cuda/device/sts-emulator.h"

#undef __global__
#undef __device__
#undef __host__
#undef __shared__
#undef __constant__
#undef __forceinline__
#undef __grid_constant__
#undef __launch_bounds__
#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)

#define threadIdx (static_cast<const uint3 &>(sts_thread_index))
#define blockIdx (static_cast<const uint3 &>(sts_block_index))
#define blockDim (static_cast<const uint3 &>(sts_block_size))
#define gridDim (static_cast<const uint3 &>(sts_grid_size))
constexpr int warpSize = 32;

#define STS_ADDRESS_OF(...) (::sts_shim::describe<(__VA_ARGS__)>(__VA_ARGS__))
#define STS_UNROLL
#define STS_KEEP_LOOP
#define STS_SHARED(Type, name, count)                                                              \
    static Type name[count];                                                                       \
    static uint64_t name##_stamp;                                                                  \
    static_assert(sizeof name <= 48 << 10, "a block has 48 KiB of shared memory");                 \
    sts_emulator_claim_shared(name, sizeof name, &name##_stamp)
#define STS_DYNAMIC_SHARED(Type, name) Type *const name = (Type *)sts_emulator_get_dynamic_shared()

namespace sts_shim {

/* The addresses that are checked at a launch: a pointer, or a struct's member `data`. */
template <typename T, typename = void> struct Pointers {
    static constexpr size_t first = 0, count = std::is_pointer_v<T>;
};

template <typename T> struct Pointers<T, std::void_t<decltype(T::data)>> {
    static constexpr size_t first = offsetof(T, data), count = sizeof(T::data) / (sizeof(void *));
};

template <auto Kernel, typename... Parameters, size_t... Places>
static void spread(void *const *arguments, std::index_sequence<Places...>) {
    Kernel(*static_cast<Parameters *>(arguments[Places])...);
}

template <auto Kernel, typename... Parameters> static void call(void *const *arguments) {
    spread<Kernel, Parameters...>(arguments, std::index_sequence_for<Parameters...>{});
}

/* The compiler spells the kernel out in this function's own name. */
template <auto Kernel> static const char *name_of() {
    static char name[sizeof __PRETTY_FUNCTION__];
    const char *start = strchr(__PRETTY_FUNCTION__, '=') + 2;
    start += *start == '&';
    memcpy(name, start, strlen(start) - 1);
    return name;
}

template <auto Kernel, typename... Parameters>
static const void *describe(void (*)(Parameters...)) {
    static const StsEmulatedParameter parameters[] = {
        {sizeof(Parameters), Pointers<Parameters>::first, Pointers<Parameters>::count}..., {}};
    static const StsEmulatedKernel kernel = {name_of<Kernel>(), call<Kernel, Parameters...>,
                                             sizeof...(Parameters), parameters, 0};
    return &kernel;
}

template <typename To, typename From> static To same_bits(From value) {
    To result = {};
    memcpy(&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return result;
}

/* A lane outside the caller's section of @width lanes stands for the caller. */
template <typename T> static T shuffle(uint32_t mask, T value, int lane, int source, int width) {
    static_assert(sizeof(T) <= sizeof(uint64_t));
    if (source < 0 || source / width != lane / width)
        source = lane;
    if ((mask >> source & 1) == 0)
        sts_emulator_complain("a shuffle reads lane %d, which its mask %#x lacks", source, mask);
    return same_bits<T>(sts_emulator_exchange(mask, same_bits<uint64_t>(value))[source]);
}

/* An atomic may cover bytes past a tensor's last, as long as its first is the tensor's. */
template <typename T, typename Change>
__attribute__((no_sanitize("address"), noinline)) static T change_word(T *address, Change change) {
    const T old = *address;
    *address = change(old);
    return old;
}

template <typename T, typename Change> static T atomically(T *address, Change change) {
    if ((uintptr_t)address % sizeof(T) != 0)
        sts_emulator_complain("an atomic's address is misaligned");
    (void)*(volatile char *)address;
    return change_word(address, change);
}

template <typename T> using Same = std::common_type_t<T>;

} // namespace sts_shim

inline void __syncthreads() { sts_emulator_wait_for_block(); }
inline void __syncwarp(uint32_t mask = UINT32_MAX) { sts_emulator_exchange(mask, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}

template <typename T> T __shfl_sync(uint32_t mask, T value, int source, int width = warpSize) {
    const int lane = sts_emulator_get_lane();
    return sts_shim::shuffle(mask, value, lane, lane / width * width + (source & (width - 1)),
                             width);
}

template <typename T> T __shfl_up_sync(uint32_t mask, T value, int distance, int width = warpSize) {
    const int lane = sts_emulator_get_lane();
    return sts_shim::shuffle(mask, value, lane, lane - distance, width);
}

template <typename T>
T __shfl_down_sync(uint32_t mask, T value, int distance, int width = warpSize) {
    const int lane = sts_emulator_get_lane();
    return sts_shim::shuffle(mask, value, lane, lane + distance, width);
}

/* It may reach into an earlier section, but not into a later one. */
template <typename T> T __shfl_xor_sync(uint32_t mask, T value, int bits, int width = warpSize) {
    const int lane = sts_emulator_get_lane(), source = lane ^ bits;
    return sts_shim::shuffle(mask, value, lane, source, source < lane ? warpSize : width);
}

inline uint32_t __ballot_sync(uint32_t mask, int vote) {
    const uint64_t *votes = sts_emulator_exchange(mask, vote != 0);
    uint32_t result = 0;
    for (int lane = 0; lane < warpSize; lane++)
        result |= (uint32_t)(votes[lane] & 1) << lane;
    return result & mask;
}

inline int __any_sync(uint32_t mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(uint32_t mask, int vote) { return __ballot_sync(mask, vote) == mask; }

template <typename T> T atomicAdd(T *address, sts_shim::Same<T> value) {
    return sts_shim::atomically(address, [=](T old) {
        if constexpr (std::is_integral_v<T>)
            return (T)((uint64_t)old + (uint64_t)value);
        else
            return old + value;
    });
}

template <typename T> T atomicCAS(T *address, sts_shim::Same<T> expected, sts_shim::Same<T> value) {
    return sts_shim::atomically(address, [=](T old) { return old == expected ? value : old; });
}

template <typename T> T atomicExch(T *address, sts_shim::Same<T> value) {
    return sts_shim::atomically(address, [=](T) { return value; });
}

template <typename T> T atomicMax(T *address, sts_shim::Same<T> value) {
    return sts_shim::atomically(address, [=](T old) { return value > old ? value : old; });
}

template <typename T> T atomicMin(T *address, sts_shim::Same<T> value) {
    return sts_shim::atomically(address, [=](T old) { return value < old ? value : old; });
}

template <typename T> T __ldg(const T *address) { return *address; }
inline int __popc(uint32_t bits) { return __builtin_popcount(bits); }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return (uint64_t)((__uint128_t)a * b >> 64); }
inline float __uint_as_float(uint32_t bits) { return sts_shim::same_bits<float>(bits); }
inline uint32_t __float_as_uint(float value) { return sts_shim::same_bits<uint32_t>(value); }
inline float __int_as_float(int bits) { return sts_shim::same_bits<float>(bits); }
inline int __float_as_int(float value) { return sts_shim::same_bits<int>(value); }
inline long long __double_as_longlong(double value) {
    return sts_shim::same_bits<long long>(value);
}

/* Never fused with an addition. */
inline double __dmul_rn(double a, double b) {
    const volatile double product = a * b;
    return product;
}

inline float rsqrtf(float a) { return 1 / sqrtf(a); }
inline void sincospi(double a, double *sine, double *cosine) { sincos(M_PI * a, sine, cosine); }
inline void sincospif(float a, float *sine, float *cosine) {
    sincosf((float)M_PI * a, sine, cosine);
}
