// Accumulates (P2L, P2M) and evaluates (L2P) expansions in solid harmonics.
// compute/src/far_field/harmonics.rs gives the mathematics, and cpu/expansion.rs beside it is the
// CPU version.
#pragma once
#include "common.cuh"

// Where the real part of the coefficient of degree n and order m lies. Its imaginary part follows.
DEVICE constexpr int term(int n, int m) { return n * n + (m > 0 ? 2 * m - 1 : 0); }

// a × by + base, in complex numbers.
DEVICE float2 mul_add(float2 a, float2 by, float2 base) {
    return {fmaf(a.x, by.x, fmaf(-a.y, by.y, base.x)), fmaf(a.x, by.y, fmaf(a.y, by.x, base.y))};
}

DEVICE float2 mul_add(float2 a, float s, float2 base) { return {fmaf(a.x, s, base.x), fmaf(a.y, s, base.y)}; }

// The real factors of one order's harmonics, indexed by degree. Unrolling makes every index and
// every ratio a constant.
struct Column {
    float g[DEGREE + 1] = {};

    Column() = default;

    DEVICE Column(int m, float z, float rho2, const Column& above) {
        float first = 1;
#pragma unroll
        for (int k = 1; k <= DEGREE; ++k) first *= k <= m ? 0.5f / k : 1;
#pragma unroll
        for (int n = 0; n <= DEGREE; ++n) {
            if (n == m) g[n] = first;
            if (n == m + 1) g[n] = z * first;
            if (n > m + 1) g[n] = fmaf(z, g[n - 1], -rho2 * above.g[n - 1]) * (1.f / (n - m));
        }
    }
};

// Adds `weight` times ξᵐ hₙᵐ at `at` to each sum.
template <int COUNT> DEVICE void accumulate(float (&sums)[COUNT], float3 at, float r2, float weight) {
    constexpr int ORDERS = 1 + (COUNT == TERMS ? DEGREE : SHELL_DEGREE);
    static_assert(ORDERS * ORDERS == COUNT);
    float2 power = {weight, 0};
#pragma unroll
    for (int m = 0; m < ORDERS; ++m) {
        if (m == 1) power = {weight * at.x, weight * at.y};
        if (m > 1) power = {fmaf(power.x, at.x, -power.y * at.y), fmaf(power.x, at.y, power.y * at.x)};
        float h = 1, before = 0;
#pragma unroll
        for (int n = 0; n < ORDERS; ++n) {
            if (n < m) continue;
            const float factor = -float((n - 1) * (n - 1) - m * m) / ((2 * n - 1) * (2 * n - 3)), last = h;
            if (n > m) h = n > m + 1 ? fmaf(r2 * before, factor, at.z * h) : at.z;
            before = last;
            sums[term(n, m)] = fmaf(power.x, h, sums[term(n, m)]);
            if (m > 0) sums[term(n, m) + 1] = fmaf(power.y, h, sums[term(n, m) + 1]);
        }
    }
}

// An expansion's gradient and value, by Horner's rule in x + iy.
DEVICE float3 l2p(const float* expansion, float3 at, float& value_out) {
    float terms[TERMS];
#pragma unroll
    for (int k = 0; k < TERMS; k += 4) {
        const float4 four = __ldg(reinterpret_cast<const float4*>(expansion + k));
        terms[k] = four.x, terms[k + 1] = four.y, terms[k + 2] = four.z, terms[k + 3] = four.w;
    }
    const float rho2 = fmaf(at.y, at.y, at.x * at.x);
    const float2 xi = {at.x, at.y};
    // The value, and its derivatives by x + iy, by z and by the distance from the z axis.
    float2 value = {0, 0}, d_xi = value, d_z = value, d_radial = value;
    Column above;
#pragma unroll
    for (int m = DEGREE; m >= 0; --m) {
        const Column column(m, at.z, rho2, above);
        float2 order_sum = {0, 0}, z_sum = order_sum, radial_sum = order_sum;
#pragma unroll
        for (int n = 0; n <= DEGREE; ++n) {
            if (n < m) continue;
            const float2 c = {terms[term(n, m)], m > 0 ? terms[term(n, m) + 1] : 0};
            order_sum = mul_add(c, column.g[n], order_sum);
            if (n > m) z_sum = mul_add(c, column.g[n - 1], z_sum);
            if (n > m + 1) radial_sum = mul_add(c, above.g[n - 1], radial_sum);
        }
        d_xi = m < DEGREE - 1 ? mul_add(d_xi, xi, value) : value;
        value = m < DEGREE ? mul_add(value, xi, order_sum) : order_sum;
        d_z = m < DEGREE - 1 ? mul_add(d_z, xi, z_sum) : z_sum;
        d_radial = m < DEGREE - 2 ? mul_add(d_radial, xi, radial_sum) : radial_sum;
        above = column;
    }
    value_out = value.x;
    return {d_xi.x - at.x * d_radial.x, -d_xi.y - at.y * d_radial.x, d_z.x};
}
