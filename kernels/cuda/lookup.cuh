// Reads the far field: a leaf's expansion, and the charges in its near list.
#pragma once
#include "expansion.cuh"
#include "sum.cuh"

class FarFieldSummer {
  public:
    DEVICE explicit FarFieldSummer(const Pass& pass) : pass(pass) {}

    DEVICE bool any(bool live) { return __any_sync(ALL_LANES, live); }

    template <bool NEAREST> DEVICE Sum sum(float3 at, bool live) {
        if (!live) return Sum::within(1);
        Sum sum = from_expansion(at);
        const uint4* entries = reinterpret_cast<const uint4*>(pass.far_field.near + list.start);
        static_assert(LIST_GRAIN == 4);
#pragma unroll 2
        for (unsigned k = 0; k < div_ceil(list.count, LIST_GRAIN); ++k) {
            const uint4 four = __ldg(entries + k);
            sum.add<NEAREST, false>(at, load_source(pass.sources, four.x), four.x);
            sum.add<NEAREST, false>(at, load_source(pass.sources, four.y), four.y);
            sum.add<NEAREST, false>(at, load_source(pass.sources, four.z), four.z);
            sum.add<NEAREST, false>(at, load_source(pass.sources, four.w), four.w);
        }
        return sum;
    }

  private:
    static constexpr unsigned GRID = 1u << MAX_LEVEL;
    const Pass& pass;
    // The leaf of the last lookup: a point in it on the finest grid, and the bits that vary within it.
    uint3 home = {~0u, ~0u, ~0u};
    unsigned shift = 0, cell = 0;
    List list = {0, 0};

    DEVICE Sum from_expansion(float3 at) {
        const float3 low = {ROOT_LOW_XY, ROOT_LOW_XY, ROOT_LOW_Z};
        const float3 on_grid = (at - low) * (GRID / ROOT_SIDE);
        const auto within = [](float value) { return value >= 0 && value < GRID; };
        const bool inside = within(on_grid.x) && within(on_grid.y) && within(on_grid.z);
        const auto axis = [inside](float value) { return inside ? unsigned(value) : GRID; };
        enter({axis(on_grid.x), axis(on_grid.y), axis(on_grid.z)});

        const float side = (1u << shift) * (ROOT_SIDE / GRID), per_side = (GRID >> shift) / ROOT_SIDE;
        const float3 corner = {float(home.x >> shift), float(home.y >> shift), float(home.z >> shift)};
        const float3 centre = mul_add(corner + float3{0.5f, 0.5f, 0.5f}, side, low);
        // Inverted in the unit sphere, a multipole is an ordinary expansion.
        const float per_distance = rsqrtf(dot(at, at)), inversion = per_distance * per_distance;
        const float3 place = inside ? (at - centre) * per_side : at * inversion;
        float value;
        const float3 gradient = evaluate(pass.far_field.expansions + size_t(cell) * TERMS, place, value);

        Sum sum = Sum::within(inside ? NEAR_SIDES * side : 1 / per_distance - SCENE_RADIUS);
        sum.field = inside ? gradient * (-per_side * per_side)
                           : (at * fmaf(2, dot(place, gradient), value) - gradient) * (inversion * per_distance);
        if (pass.rules.flat && at.z == 0) sum.field.z = 0;
        return sum;
    }

    DEVICE void enter(uint3 point) {
        if (((point.x ^ home.x) | (point.y ^ home.y) | (point.z ^ home.z)) >> shift == 0) return;
        home = point, shift = MAX_LEVEL, cell = point.x == GRID ? OUTSIDE : 0;
        while (const unsigned first_child = __ldg(pass.far_field.children + cell)) {
            --shift;
            cell = first_child + (point.x >> shift & 1) + 2 * (point.y >> shift & 1) + 4 * (point.z >> shift & 1);
        }
        list = pass.far_field.lists[cell];
    }
};
