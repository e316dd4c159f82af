// The field of a patch at a point close to it, with a row of the rule in each lane of a warp.
// compute/src/bem/fast/near.rs gives the method, and is the CPU version.
#pragma once
#include "expansion.cuh"
#include "patch.cuh"

namespace bodies {

// `offset` leads from the target to a charge.
DEVICE float3 of_charge(bool is_two_d, float3 offset, float charge) {
    const float inverse = rsqrtf(dot(offset, offset, SOFTENING));
    return offset * (-charge * inverse * inverse * (is_two_d ? 1 : inverse));
}

// The same for the surface of space charge. `area` is a node's outward area times the density.
DEVICE float3 of_area(bool is_two_d, float3 offset, float3 area) {
    const float squared = dot(offset, offset, SOFTENING);
    return area * (is_two_d ? -0.5f * logf(squared) : rsqrtf(squared));
}

DEVICE float2 gauss_node(const Bodies& all, unsigned count, unsigned index) { return __ldg(all.gauss + count * (count - 1) / 2 + index); }

// The parameter goes as centre + height × sinh u, for u from `low` to `high`.
struct SinhMap {
    float centre, height, low, high;

    DEVICE bool is_split(float difficulty) const { return fminf(high, -low) > MIN_SPLIT_SIDE && (high - low) * difficulty > MIN_SPLIT_ALONG; }

    // The change of the graded parameter at `u`, and its derivative.
    DEVICE float2 at(float u) const {
        const float rising = __expf(u), falling = 1 / rising;
        return {fmaf(rising - falling, height / 2, centre), (rising + falling) * (height / 2)};
    }
};

// One parameter's grading, about the point that offsets are measured from.
struct Axis {
    bool is_graded;
    // That point's graded parameter, and the Taylor coefficients of the plain one there.
    float graded, terms[GRADING_TERMS];

    DEVICE Axis(const LocalPatch& patch, int axis, float plain) : is_graded(patch.graded >> axis & 1), graded(plain), terms{plain, 1} {
        if (!is_graded) return;
#pragma unroll
        for (int k = 0; k < GRADING_TERMS; ++k) terms[k] = patch.gradings[axis][k];
        graded = -1;
#pragma unroll 1
        for (float spacing = 1; spacing > 2e-5f; spacing /= 2) {
            if (terms[0] + shift(graded + spacing) < plain) graded += spacing;
        }
#pragma unroll
        for (int first = 0; first < GRADING_TERMS - 1; ++first) {
#pragma unroll
            for (int k = GRADING_TERMS - 2; k >= first; --k) terms[k] = fmaf(terms[k + 1], graded, terms[k]);
        }
    }

    DEVICE float plain() const { return terms[0]; }

    // The change of the plain parameter for a change of the graded one.
    DEVICE float shift(float by) const {
        float sum = 0;
#pragma unroll
        for (int k = GRADING_TERMS - 1; k > 0; --k) sum = fmaf(sum, by, terms[k]);
        return sum * by;
    }

    // For a singularity at `pole` in the plain parameter. Newton's method takes it through the grading.
    DEVICE SinhMap map(float2 pole) const {
        float2 root = pole;
        if (is_graded) {
            const float size = sqrtf(pole.x * pole.x + pole.y * pole.y);
            const auto over = [&](float term) { return size / (fabsf(term) + 1e-9f); };
            const float reach = fminf(fminf(over(terms[1]), sqrtf(over(terms[2]))), fminf(__powf(over(terms[3]), 1.f / 3), 1));
            root = {reach * copysignf(0.7f, terms[2]), reach * 0.7f};
#pragma unroll 1
            for (int round = 0; round < 3; ++round) {
                float2 value = {terms[GRADING_TERMS - 1], 0}, slope = {0, 0};
#pragma unroll
                for (int k = GRADING_TERMS - 2; k >= 0; --k) {
                    slope = mul_add(slope, root, value), value = mul_add(value, root, float2{k > 0 ? terms[k] : 0, 0});
                }
                const float2 step = mul_add(float2{pole.x - value.x, pole.y - value.y}, float2{slope.x, -slope.y}, float2{0, 0});
                const float scale = 1 / (slope.x * slope.x + slope.y * slope.y + 1e-30f);
                root = {root.x + clamp(step.x * scale, -2 * reach, 2 * reach), fmaxf(root.y + fminf(step.y * scale, reach), 0.3f * root.y)};
            }
        }
        const float centre = clamp(root.x, -1 - graded, 1 - graded);
        const float height = clamp(root.y + fabsf(root.x - centre), 1e-7f, MAX_POLE_HEIGHT);
        const auto asinh = [](float x) { return logf(x + sqrtf(fmaf(x, x, 1))); };
        return {centre, height, -asinh((centre + (1 + graded)) / height), asinh((1 - graded - centre) / height)};
    }

    // How much harder than plain a unit of u is.
    DEVICE float difficulty(bool is_strict) const { return (is_graded ? GRADED_LENGTH : 1) * (is_strict ? STRICT_LENGTH : 1); }
};

// A row of constant t. `offset` leads from the target to its point at u₀.
struct Row {
    float3 offset;
    float t, v, weight;

    // The coefficient of a power of u, and its derivative by v.
    DEVICE float3 term(const Bodies& all, const LocalPatch& patch, unsigned power, float3& slope) const {
        float3 value = slope = {};
#pragma unroll 1
        for (unsigned row = patch.terms_v; row-- > 0;) slope = mul_add(slope, v, value), value = mul_add(value, v, coefficient(all, patch, row, power));
        return value;
    }

    // The coefficient of a power of s in its charge.
    DEVICE float charge(const Bodies& all, const LocalPatch& patch, unsigned power) const {
        float sum = 0;
#pragma unroll 1
        for (unsigned row = patch.terms_t; row-- > 0;) sum = fmaf(sum, t, __ldg(all.densities + patch.density + row * patch.terms_s + power));
        return sum * weight;
    }
};

// The integral along a row. The position has at most TERMS terms in u, so that they stay in registers.
template <int TERMS, bool IS_VOLUME>
__device__ __noinline__ float3 along_row(const Bodies& all, const LocalPatch& patch, const Row row, const Axis axis, bool is_strict) {
    // The row's quotient by u − u₀, its derivative by v, and its charge.
    constexpr int CHARGE_TERMS = IS_VOLUME ? 1 : MAX_PATCH_TERMS;
    float3 quotient[TERMS] = {}, across[TERMS] = {};
    float charges[CHARGE_TERMS] = {};
#pragma unroll
    for (int power = TERMS - 1; power >= (IS_VOLUME ? 0 : 1); --power) {
        if (power >= patch.terms_u) continue;
        const float3 term = row.term(all, patch, power, across[power]);
        if (power > 0) quotient[power - 1] = mul_add(quotient[power], axis.plain(), term);
    }
#pragma unroll
    for (int power = 0; power < CHARGE_TERMS; ++power) if (power < patch.terms_s) charges[power] = row.charge(all, patch, power);
    // The offset from the target at u₀ + `along`, and its derivative.
    const auto point = [&](float along, float3& tangent) {
        float3 value = quotient[TERMS - 2], slope = {};
#pragma unroll
        for (int k = TERMS - 3; k >= 0; --k) slope = mul_add(slope, along + axis.plain(), value), value = mul_add(value, along + axis.plain(), quotient[k]);
        tangent = TERMS > 2 ? mul_add(slope, along, value) : value;
        return mul_add(value, along, row.offset);
    };

    float nearest = 0;
    float3 tangent, offset;
#pragma unroll 1
    for (int round = patch.terms_u > 2 ? 2 : 1;; --round) {
        offset = point(nearest, tangent);
        if (round == 0) break;
        nearest = clamp(nearest - dot(offset, tangent) / dot(tangent, tangent, 1e-30f), -1 - axis.plain(), 1 - axis.plain());
    }
    const SinhMap map = axis.map({nearest, fminf(sqrtf(dot(offset, offset) / dot(tangent, tangent, 1e-30f)), 8)});
    const float difficulty = axis.difficulty(is_strict);
    const bool is_split = __any_sync(ALL_LANES, map.is_split(difficulty));
    float3 field = {};
#pragma unroll 1
    for (int piece = 0; piece <= is_split; ++piece) {
        const float low = piece == 1 ? 0 : map.low, length = (piece < is_split ? 0 : map.high) - low;
        float longest = length;
        for (unsigned delta = WARP / 2; delta > 0; delta /= 2) longest = fmaxf(longest, __shfl_xor_sync(ALL_LANES, longest, delta));
        const unsigned wanted = unsigned(ROW_NODES + longest * difficulty * ROW_NODES_PER_LENGTH) + max(patch.terms_u, patch.terms_s) / 3;
        const unsigned count = min(wanted + wanted % 2, MAX_GAUSS_NODES);
#pragma unroll 2
        for (unsigned index = 0; index < count; ++index) {
            const float2 node = gauss_node(all, count, index), mapped = map.at(fmaf(length, node.x, low));
            const float along = axis.shift(mapped.x), weight = mapped.y * (length * node.y);
            offset = point(along, tangent);
            float charge = 0;
#pragma unroll
            for (int k = CHARGE_TERMS - 1; k >= 0; --k) charge = fmaf(charge, mapped.x + axis.graded, charges[k]);
            if (IS_VOLUME) {
                float3 by_v = {};
#pragma unroll
                for (int k = TERMS - 1; k >= 0; --k) by_v = mul_add(by_v, along + axis.plain(), across[k]);
                field = field + of_area(false, offset, cross(tangent, by_v) * (charge * weight));
            } else {
                field = field + of_charge(false, offset, charge * weight);
            }
        }
    }
    return field;
}

// This lane's part of a patch's field at `at` from its centre. The whole warp calls it alike, and
// each half takes sixteen rows at a time.
__device__ __noinline__ float3 near_field(const Bodies& all, const LocalPatch& patch, float3 at, bool is_strict) {
    const Foot foot = foot_on(all, patch, at);
    const Axis inner(patch, 0, foot.uv.x), outer(patch, 1, foot.uv.y);
    const SinhMap map = outer.map({foot.uv.y - outer.plain(), length(foot.offset) / (length(foot.v) + 1e-20f)});
    const float shear = fabsf(dot(normalize(foot.u), normalize(foot.v)));
    const float difficulty = outer.difficulty(is_strict) * (1 + 2 * shear * sqrtf(shear));
    const float middle = fminf(map.high, -map.low) > MIN_SPLIT_SIDE ? 0 : (map.low + map.high) / 2;
    const unsigned parts = unsigned(fminf(fmaxf(middle - map.low, map.high - middle) * difficulty / MAX_ROWS_LENGTH, MAX_ROWS_PARTS - 1)) + 1;
    const float low = lane() < 16 ? map.low : middle, length = ((lane() < 16 ? middle : map.high) - low) / parts;
    const float2 node = gauss_node(all, 16, lane() % 16);
    float3 field = {};
#pragma unroll 1
    for (unsigned part = 0; part < parts; ++part) {
        const float2 mapped = map.at(fmaf(length, node.x + part, low));
        const float along = outer.shift(mapped.x), v = along + outer.plain();
        // The column through the foot, at v₀ and as its quotient by v − v₀.
        float3 column = {}, quotient = {};
#pragma unroll 1
        for (unsigned row = patch.terms_v; row-- > 0;) {
            float3 value = {};
#pragma unroll 4
            for (unsigned power = patch.terms_u; power-- > 0;) value = mul_add(value, inner.plain(), coefficient(all, patch, row, power));
            quotient = mul_add(quotient, v, column), column = mul_add(column, outer.plain(), value);
        }
        const Row row = {mul_add(quotient, along, column - at), mapped.x + outer.graded, v, mapped.y * node.y * length};
        if (all.is_two_d) {
            float3 tangent;
            row.term(all, patch, 0, tangent);
            const float charge = row.charge(all, patch, 0);
            field = field + (patch.kind == VOLUME ? of_area(true, row.offset, cross({0, 0, -charge}, tangent)) : of_charge(true, row.offset, charge));
        } else if (patch.kind == VOLUME) {
            field = field + along_row<MAX_PATCH_TERMS, true>(all, patch, row, inner, is_strict);
        } else if (patch.terms_u > 2) {
            field = field + along_row<MAX_PATCH_TERMS, false>(all, patch, row, inner, is_strict);
        } else {
            field = field + along_row<2, false>(all, patch, row, inner, is_strict);
        }
    }
    return field;
}

}  // namespace bodies
