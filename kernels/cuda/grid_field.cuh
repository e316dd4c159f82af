// A field on a grid, with any molecule that it surrounds. compute/src/spline/ and
// compute/src/solvent/tracing.rs are the CPU versions.
#pragma once
#include "common.cuh"

namespace grid_field {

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

// Kept out of line, so that scenes with no grid pay nothing for its registers.
__device__ __noinline__ Sample spline_at(const Spline& spline, float3 at) {
    at = at - spline.origin;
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
    return {(sum.value + offset) * spline.unit, sum.gradient * spline.unit};
}

// Past a grid that is not bounded, it decays as a screened point charge's.
DEVICE Sample potential_at(const GridField& grid, float3 at) {
    const float3 offset = at - grid.centre, half = grid.half;
    const float beyond = fmaxf(fmaxf(fabsf(offset.x) / half.x, fabsf(offset.y) / half.y), fabsf(offset.z) / half.z);
    const bool is_read = beyond <= 1 || grid.is_bounded;
    const Sample inside = spline_at(grid.potential, is_read ? at : mul_add(offset, 1 / beyond, grid.centre));
    if (is_read) return inside;
    const float distance = length(offset), value = inside.value / beyond * expf(grid.kappa * (distance / beyond - distance));
    return {value, offset * (-value * (grid.kappa + 1 / distance) / distance)};
}

DEVICE float3 field(const GridField& grid, float3 at) { return potential_at(grid, at).gradient * -1.f; }

// What lies ahead of a line.
struct Approach {
    float max_step, clearance;
    // Its end and its last point, if it has arrived.
    int end;
    float3 landing;
};

// The field is smooth across the surface, so a step may end just under it. That ends the line.
DEVICE Approach approach_surface(const Spline& surface, float3 at, float3 direction) {
    const Sample depth = spline_at(surface, at);
    const auto outside = [](float at, const SplineAxis& axis) { return fmaxf(fmaxf(-at, at - (axis.core - 1) * axis.step), 0); };
    const float3 from_origin = at - surface.origin;
    const float3 to_box = {outside(from_origin.x, surface.x), outside(from_origin.y, surface.y), outside(from_origin.z, surface.z)};
    const float distance = length(to_box) - fminf(depth.value, 0), rate = dot(depth.gradient, direction);
    const float step = surface.x.step, least = LANDING_STEPS * step, squared = dot(depth.gradient, depth.gradient);
    const float beyond = rate > 0 ? fminf(fmaxf(fmaf(distance, 1 / rate - 1, least), least), step) : step;
    const bool is_shallow = depth.value < step && squared > 0.25f;
    return {distance + beyond, fmaf(CLEARANCE_STEPS, step, distance),
            depth.value > 0 && (rate > 0 || !is_shallow) ? END_SURFACE : END_UNFINISHED,
            is_shallow ? mul_add(depth.gradient, -depth.value / squared, at) : at};
}

DEVICE Approach approach(const GridField& grid, float3 at, float3 direction) {
    const float step = fminf(fminf(grid.potential.x.step, grid.potential.y.step), grid.potential.z.step);
    Approach ahead = {FREE_STEPS * step, CLEARANCE_STEPS * step, END_UNFINISHED, at};
    if (grid.depth.coefficients) ahead = approach_surface(grid.depth, at, direction);
    if (!grid.is_bounded || ahead.end != END_UNFINISHED) return ahead;
    const float3 offset = at - grid.centre, half = grid.half;
    const auto run = [](float offset, float half, float rate) { return (copysignf(half, rate) - offset) / rate; };
    const float exit = fminf(fminf(run(offset.x, half.x, direction.x), run(offset.y, half.y, direction.y)), run(offset.z, half.z, direction.z));
    const float outside = fmaxf(fmaxf(fabsf(offset.x) - half.x, fabsf(offset.y) - half.y), fabsf(offset.z) - half.z);
    ahead.max_step = fminf(ahead.max_step, fmaf(LANDING_STEPS, step, fmaxf(exit, 0)));
    if (exit <= 0 || outside > LANDING_STEPS * step) {
        ahead.end = END_INFINITY, ahead.landing = exit <= 0 && exit > -step ? mul_add(direction, exit, at) : at;
    }
    return ahead;
}

// The field's convergence on the ions' charge.
DEVICE float convergence(const GridField& grid, float3 at) {
    if (grid.kappa == 0) return 0;
    const float ions = __saturatef(0.5f - fmaf(ION_RADIUS, grid.depth.unit, spline_at(grid.depth, at).value) / grid.depth.x.step);
    if (ions == 0) return 0;
    const float potential = potential_at(grid, at).value;
    const float charge = grid.thermal > 0 ? sinhf(potential * grid.thermal) / grid.thermal : potential;
    return ions * charge * grid.kappa * grid.kappa;
}

}  // namespace grid_field
