// The field of a molecule in its solvent, from a spline. compute/src/spline.rs and
// compute/src/solvent/tracing.rs are the CPU versions.
#pragma once
#include "common.cuh"

namespace solvent {

// The first of the four nodes that count at a coordinate, their weights, and those of the derivative.
struct Weights {
    unsigned first;
    float4 values, slopes;
};

DEVICE unsigned nodes_of(const SplineAxis& axis) { return axis.core + 2 * axis.margin; }

// A coordinate off the axis counts as its end.
DEVICE Weights weights_at(const SplineAxis& axis, float at) {
    const float steps = at / axis.step, in_core = fminf(fmaxf(steps, 0), axis.core - 1);
    const float beyond = axis.growth * (steps - in_core);
    const float index = axis.margin + (beyond == 0 ? steps : in_core + asinhf(beyond) / axis.growth);
    const unsigned last = nodes_of(axis) - 2, cell = unsigned(fminf(fmaxf(index, 0), last));
    const float t = __saturatef(index - cell), s = 1 - t, rate = rsqrtf(fmaf(beyond, beyond, 1)) / (2 * axis.step);
    const auto middle = [](float t) { return fmaf(fmaf(3, t, -6), t * t, 4) / 6; };
    const float4 values = {s * s * s / 6, middle(t), middle(s), t * t * t / 6};
    const float4 slopes = {-s * s * rate, fmaf(3, t, -4) * t * rate, fmaf(-3, s, 4) * s * rate, t * t * rate};
    // Past an end the coefficients continue in a straight line.
    const auto at_start = [](float4 w) { return float4{w.y + 2 * w.x, w.z - w.x, w.w, 0}; };
    const auto at_end = [](float4 w) { return float4{0, w.x, w.y - w.w, w.z + 2 * w.w}; };
    if (cell == 0) return {0, at_start(values), at_start(slopes)};
    if (cell == last) return {cell - 2, at_end(values), at_end(slopes)};
    return {cell - 1, values, slopes};
}

struct Sample {
    float value;
    float3 gradient;
};

// Kept out of line, so that scenes with no molecule pay nothing for its registers.
__device__ __noinline__ Sample spline_at(const Spline& spline, float3 at) {
    const Weights x = weights_at(spline.x, at.x), y = weights_at(spline.y, at.y), z = weights_at(spline.z, at.z);
    const unsigned columns = nodes_of(spline.x), layer = columns * nodes_of(spline.y);
    const float* corner = spline.coefficients + x.first + columns * y.first + size_t(layer) * z.first;
    // Without this offset, rounding would give a gradient to a large constant.
    const float offset = __ldg(corner + 1 + columns + layer);
    const auto part = [](float4 w, int k) { return k == 0 ? w.x : k == 1 ? w.y : k == 2 ? w.z : w.w; };
    Sample sum = {0, {0, 0, 0}};
#pragma unroll 1
    for (int k = 0; k < 4; ++k) {
        float value = 0, along_x = 0, along_y = 0;
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            float in_row = 0, slope = 0;
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                const float coefficient = __ldg(corner + i + j * columns + k * layer) - offset;
                in_row = fmaf(coefficient, part(x.values, i), in_row), slope = fmaf(coefficient, part(x.slopes, i), slope);
            }
            value = fmaf(in_row, part(y.values, j), value);
            along_x = fmaf(slope, part(y.values, j), along_x), along_y = fmaf(in_row, part(y.slopes, j), along_y);
        }
        const float weight = part(z.values, k);
        sum.value = fmaf(value, weight, sum.value);
        sum.gradient = sum.gradient + float3{along_x * weight, along_y * weight, value * part(z.slopes, k)};
    }
    return {sum.value + offset, sum.gradient};
}

DEVICE float3 to_grid(const Solvent& solvent, float3 at) { return (at - solvent.origin) * solvent.scale; }

// Past the grid it decays as a screened point charge's.
DEVICE Sample potential_at(const Solvent& solvent, float3 in_grid) {
    const float3 offset = in_grid - solvent.centre, half = solvent.half;
    const float beyond = fmaxf(fmaxf(fabsf(offset.x) / half.x, fabsf(offset.y) / half.y), fabsf(offset.z) / half.z);
    const Sample inside = spline_at(solvent.potential, beyond <= 1 ? in_grid : mul_add(offset, 1 / beyond, solvent.centre));
    if (beyond <= 1) return inside;
    const float distance = length(offset), value = inside.value / beyond * expf(solvent.kappa * (distance / beyond - distance));
    return {value, offset * (-value * (solvent.kappa + 1 / distance) / distance)};
}

DEVICE float3 field(const Solvent& solvent, float3 at) {
    return potential_at(solvent, to_grid(solvent, at)).gradient * -solvent.field_scale;
}

// The molecule as a line sees it.
struct Approach {
    float max_step, clearance;
    // Whether the line has reached the surface, and if so its end.
    bool has_landed;
    float3 landing;
};

// The field is smooth across the surface, so a step may end just under it. That ends the line.
DEVICE Approach approach(const Solvent& solvent, float3 at, float3 direction) {
    const float3 in_grid = to_grid(solvent, at), centre = solvent.centre;
    const Sample depth = spline_at(solvent.depth, in_grid);
    const auto outside = [](float at, float centre) { return fmaxf(fabsf(at - centre) - centre, 0); };
    const float3 to_core = {outside(in_grid.x, centre.x), outside(in_grid.y, centre.y), outside(in_grid.z, centre.z)};
    const float distance = length(to_core) - fminf(depth.value, 0), rate = dot(depth.gradient, direction);
    const float step = solvent.depth.x.step, least = LANDING_STEPS * step, squared = dot(depth.gradient, depth.gradient);
    const float beyond = rate > 0 ? fminf(fmaxf(fmaf(distance, 1 / rate - 1, least), least), step) : step;
    const bool is_shallow = depth.value < step && squared > 0.25f;
    return {(distance + beyond) / solvent.scale, fmaf(CLEARANCE_STEPS, step, distance) / solvent.scale,
            depth.value > 0 && (rate > 0 || !is_shallow),
            is_shallow ? mul_add(depth.gradient, -depth.value / (squared * solvent.scale), at) : at};
}

// The field's convergence on the ions' charge, in the tracer's units.
DEVICE float convergence(const Solvent& solvent, float3 at) {
    if (solvent.kappa == 0) return 0;
    const float3 in_grid = to_grid(solvent, at);
    const float ions = __saturatef(0.5f - (spline_at(solvent.depth, in_grid).value + ION_RADIUS) / solvent.depth.x.step);
    if (ions == 0) return 0;
    const float potential = potential_at(solvent, in_grid).value;
    const float charge = solvent.thermal > 0 ? sinhf(potential * solvent.thermal) / solvent.thermal : potential;
    return ions * charge * solvent.kappa * solvent.kappa * solvent.field_scale * solvent.scale;
}

}  // namespace solvent
