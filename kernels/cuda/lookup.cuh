// Evaluates the far field: L2P of a leaf's local expansion, plus P2P over its near list.
// compute/src/far_field/cpu/lookup.rs is the CPU version.
#pragma once
#include "expansion.cuh"
#include "sum.cuh"

class FarFieldEvaluator {
  public:
    DEVICE explicit FarFieldEvaluator(const Pass& pass) : pass(pass) {}

    DEVICE bool any(bool live) { return __any_sync(ALL_LANES, live); }

    template <bool NEAREST> DEVICE FieldSum sum(float3 point, bool live) {
        if (!live) return FieldSum::with_cutoff(1);
        const float3 at = project_2d(pass.params, point);
        FieldSum sum = expansion_field(at);
        if (pass.params.two_d) add_near<NEAREST, true>(sum, at);
        else add_near<NEAREST, false>(sum, at);
        return sum;
    }

  private:
    static constexpr unsigned GRID = 1u << MAX_LEVEL;
    const Pass& pass;
    // The leaf of the last lookup: a point in it on the finest grid, and the bits that vary within it.
    uint3 leaf_key = {~0u, ~0u, ~0u};
    unsigned shift = 0, cell = 0;
    NearList list = {0, 0};

    template <bool NEAREST, bool TWO_D> DEVICE void add_near(FieldSum& sum, float3 at) const {
        const uint4* entries = reinterpret_cast<const uint4*>(pass.far_field.near + list.start);
        static_assert(LIST_ALIGNMENT == 4);
#pragma unroll 2
        for (unsigned k = 0; k < div_ceil(list.count, LIST_ALIGNMENT); ++k) {
            const uint4 four = __ldg(entries + k);
            sum.add<NEAREST, TWO_D>(at, load_source(pass.sources, four.x), four.x);
            sum.add<NEAREST, TWO_D>(at, load_source(pass.sources, four.y), four.y);
            sum.add<NEAREST, TWO_D>(at, load_source(pass.sources, four.z), four.z);
            sum.add<NEAREST, TWO_D>(at, load_source(pass.sources, four.w), four.w);
        }
#pragma unroll 1
        for (unsigned k = 1; k <= unsigned(pass.far_field.corrections); ++k) {
            sum.add<NEAREST, TWO_D>(at, load_source(pass.sources, pass.source_count + k), pass.source_count + k);
        }
    }

    DEVICE FieldSum expansion_field(float3 at) {
        const float3 low = {ROOT_LOW_XY, ROOT_LOW_XY, ROOT_LOW_Z};
        const float3 on_grid = (at - low) * (GRID / ROOT_SIDE);
        const auto within = [](float value) { return value >= 0 && value < GRID; };
        const bool inside = within(on_grid.x) && within(on_grid.y) && within(on_grid.z);
        const auto axis = [inside](float value) { return inside ? unsigned(value) : GRID; };
        find_leaf({axis(on_grid.x), axis(on_grid.y), axis(on_grid.z)});

        const float side = (1u << shift) * (ROOT_SIDE / GRID), inv_side = (GRID >> shift) / ROOT_SIDE;
        const float3 corner = {float(leaf_key.x >> shift), float(leaf_key.y >> shift), float(leaf_key.z >> shift)};
        const float3 centre = mul_add(corner + float3{0.5f, 0.5f, 0.5f}, side, low);
        // By the Kelvin transform, the multipole expansion evaluates as a local one.
        const float inv_distance = rsqrtf(dot(at, at)), inversion = inv_distance * inv_distance;
        const float3 local = inside ? (at - centre) * inv_side : at * inversion;
        float value;
        const float3 gradient = l2p(pass.far_field.expansions + size_t(cell) * TERMS, local, value);

        FieldSum sum = FieldSum::with_cutoff(inside ? NEAR_RADIUS * side : 1 / inv_distance - SCENE_RADIUS);
        const bool is_logarithmic = pass.params.two_d && !inside;
        const float radial = is_logarithmic ? __ldg(pass.far_field.expansions + MULTIPOLE_CELL * TERMS) : value;
        const float falloff = is_logarithmic ? inversion : inversion * inv_distance;
        sum.field = inside ? gradient * (-inv_side * inv_side) : (at * fmaf(2, dot(local, gradient), radial) - gradient) * falloff;
        if (pass.params.flat && at.z == 0) sum.field.z = 0;
        return sum;
    }

    DEVICE void find_leaf(uint3 point) {
        if (((point.x ^ leaf_key.x) | (point.y ^ leaf_key.y) | (point.z ^ leaf_key.z)) >> shift == 0) return;
        leaf_key = point, shift = MAX_LEVEL, cell = point.x == GRID ? MULTIPOLE_CELL : 0;
        while (const unsigned first_child = __ldg(pass.far_field.children + cell)) {
            --shift;
            cell = first_child + (point.x >> shift & 1) + 2 * (point.y >> shift & 1) + 4 * (point.z >> shift & 1);
        }
        list = pass.far_field.lists[cell];
    }
};
