// The field of solved bodies. A lane reads a fitted cell by itself, and the whole warp does each
// direct sum in turn. The CPU versions are cells.rs and sum.rs in compute/src/bem/fast.
#pragma once
#include "edges.cuh"
#include "near.cuh"

namespace bodies {

// A field, and the size of the terms that made it.
struct Reading {
    float3 field;
    float terms;
};

// An expansion's gradient and value.
__device__ __noinline__ float4 expand(bool is_two_d, const float* terms, float3 at) {
    float value;
    if (!is_two_d) {
        const float3 gradient = l2p(terms, at, value);
        return {gradient.x, gradient.y, gradient.z, value};
    }
    float2 sum = {0, 0}, slope = sum;
#pragma unroll 4
    for (int k = PLANAR_TERMS - 1; k >= 0; --k) {
        slope = mul_add(slope, float2{at.x, at.y}, sum);
        sum = mul_add(sum, float2{at.x, at.y}, __ldg(reinterpret_cast<const float2*>(terms) + k));
    }
    return {slope.x, -slope.y, 0, sum.x};
}

// What a cluster gives at `away` from its centre. By the Kelvin transform, its multipole evaluates as
// a local expansion.
DEVICE Reading of_multipole(const Bodies& all, const PatchNode& node, unsigned child, float3 away) {
    const float* terms = all.moments + (size_t(node.moments) * 16 + child) * TERMS;
    const float inverse = rsqrtf(dot(away, away)), inversion = inverse * inverse, radius = node.radius[child];
    const float3 inverted = away * (radius * inversion);
    const float4 found = expand(all.is_two_d, terms, inverted);
    const float3 gradient = {found.x, found.y, found.z};
    const float radial = fmaf(dot(inverted, gradient), 2, all.is_two_d ? terms[0] : found.w);
    const float falloff = all.is_two_d ? inverse : inversion;
    return {mul_add(away, radial, gradient * -radius) * (falloff * inverse), 10 * node.gross[child] * radius * radius * inversion * falloff};
}

// A patch's fixed rule, for a target at `at` from its centre. Space charge has two blocks for each sixteen nodes.
struct FixedRule {
    float3 at;
    unsigned first, blocks, stride;
};

// The field of every so many of a rule's groups of four nodes.
DEVICE float3 of_rule(const Bodies& all, const FixedRule& rule, unsigned first_group, unsigned spacing) {
    float3 field = {};
#pragma unroll 2
    for (unsigned group = first_group; group / 4 * rule.stride < rule.blocks; group += spacing) {
        const float4* words = reinterpret_cast<const float4*>(all.blocks) + size_t(rule.first + group / 4 * rule.stride) * 16 + group % 4;
        const float4 x = __ldg(words), y = __ldg(words + 4), z = __ldg(words + 8);
        const float3 offsets[] = {float3{x.x, y.x, z.x} - rule.at, float3{x.y, y.y, z.y} - rule.at, float3{x.z, y.z, z.z} - rule.at, float3{x.w, y.w, z.w} - rule.at};
        if (rule.stride == 2) {
            const float4 a = __ldg(words + 16), b = __ldg(words + 20), c = __ldg(words + 24);
            const float3 areas[] = {{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}, {a.w, b.w, c.w}};
#pragma unroll
            for (int k = 0; k < 4; ++k) field = field + of_area(all.is_two_d, offsets[k], areas[k]);
        } else {
            const float4 q = __ldg(words + 12);
            const float charges[] = {q.x, q.y, q.z, q.w};
#pragma unroll
            for (int k = 0; k < 4; ++k) field = field + of_charge(all.is_two_d, offsets[k], charges[k]);
        }
    }
    return field;
}

// A rule with no more blocks than this is left to its own two lanes, so that a node's rules all load at once.
constexpr unsigned MAX_SMALL_RULE = 4;

// The whole warp sums every patch at one point. Each half has a lane for each child of a node.
__device__ __noinline__ Reading sum_patches(const Bodies& all, float3 at, bool is_strict) {
    unsigned indices[MAX_TREE_DEPTH], lefts[MAX_TREE_DEPTH], depth = 0, index = 0;
    Reading sum = {};
    while (true) {
        const PatchNode& node = all.nodes[index];
        const unsigned child = lane() % 16;
        const bool is_patch = node.patches >> child & 1, is_cluster = node.clusters >> lane() & 1;
        const float3 away = at - of_child(node.centre, child);
        const bool is_far = is_cluster && length(away) > node.reach[is_strict][0][child];
        if (is_far) {
            const Reading found = of_multipole(all, node, child, away);
            sum = {sum.field + found.field, sum.terms + found.terms};
        }
        FixedRule own = {};
        if (is_patch) {
            const LocalPatch& patch = all.patches[node.child[child]];
            const float distance = length(from_box(node, child, at)), spread = fmaf(node.radius[child], 0.5f, distance);
            if (lane() < 16) sum.terms += node.gross[child] / (all.is_two_d ? spread : spread * spread);
            unsigned rule = RULES;
#pragma unroll
            for (int k = RULES - 1; k >= 0; --k) if (distance > node.reach[is_strict][k][child]) rule = k;
            // A near patch has no blocks.
            own = {at - patch.centre, patch.blocks[rule], patch.blocks[min(rule + 1, unsigned(RULES))] - patch.blocks[rule], patch.kind == VOLUME ? 2u : 1u};
        }
        const bool is_small = own.blocks != 0 && own.blocks <= MAX_SMALL_RULE;
        if (is_small) sum.field = sum.field + of_rule(all, own, lane() / 16, 2);
        for (unsigned rest = __ballot_sync(ALL_LANES, !is_small) & node.patches; rest != 0; rest &= rest - 1) {
            const unsigned next = __ffs(rest) - 1;
            const auto of_next = [next](auto value) { return __shfl_sync(ALL_LANES, value, next); };
            const FixedRule rule = {{of_next(own.at.x), of_next(own.at.y), of_next(own.at.z)}, of_next(own.first), of_next(own.blocks), of_next(own.stride)};
            sum.field = sum.field + (rule.blocks != 0 ? of_rule(all, rule, lane(), WARP) : near_field(all, all.patches[node.child[next]], rule.at, is_strict));
        }
        unsigned left = __ballot_sync(ALL_LANES, is_cluster && !is_far);
        while (left == 0 && depth > 0) index = indices[--depth], left = lefts[depth];
        if (left == 0) break;
        indices[depth] = index, lefts[depth++] = left & (left - 1);
        index = all.nodes[index].child[__ffs(left) - 1];
    }
    for (unsigned delta = WARP / 2; delta > 0; delta /= 2) {
        const auto add = [delta](float& value) { value += __shfl_xor_sync(ALL_LANES, value, delta); };
        add(sum.field.x), add(sum.field.y), add(sum.field.z), add(sum.terms);
    }
    return sum;
}

DEVICE float3 mirrored(const Mirror& mirror, float3 at) { return mul_add(mirror.normal, -2 * (dot(at, mirror.normal) - mirror.height), at); }

// The field of the images of some sources, from what they give at the mirrored point.
DEVICE float3 of_images(const Mirror& mirror, float3 field) { return mirror.normal * (2 * dot(field, mirror.normal)) - field; }

// What `sum` gives at a point, with the images in any ground plane.
template <class Sum> DEVICE Reading with_images(const Bodies& all, float3 at, Sum sum) {
    Reading total = {};
#pragma unroll 1
    for (int is_image = 0; is_image <= (all.mirror.end != 0); ++is_image) {
        const Reading part = sum(is_image ? mirrored(all.mirror, at) : at);
        total = {total.field + (is_image ? of_images(all.mirror, part.field) : part.field), total.terms + part.terms};
    }
    return total;
}

// The word of the cell that holds a point, and the point in its coordinates.
DEVICE unsigned find_cell(const Bodies& all, float3 at, float3& within) {
    constexpr unsigned GRID = 1u << MAX_CELL_LEVEL;
    const float3 low = {CELLS_LOW, CELLS_LOW, all.is_two_d ? 0 : CELLS_LOW}, on_grid = (at - low) * (GRID / CELLS_SIDE);
    const auto is_on_grid = [](float value) { return value >= 0 && value < GRID; };
    if (!(is_on_grid(on_grid.x) && is_on_grid(on_grid.y) && is_on_grid(on_grid.z))) return CELL_DIRECT;
    const uint3 key = {unsigned(on_grid.x), unsigned(on_grid.y), unsigned(on_grid.z)};
    unsigned shift = MAX_CELL_LEVEL, word = __ldg(all.cells);
    while (word >> CELL_INDEX_BITS == CELL_SPLIT) {
        --shift;
        word = __ldg(all.cells + (word & CELL_INDEX) + (key.x >> shift & 1) + 2 * (key.y >> shift & 1) + 4 * (key.z >> shift & 1));
    }
    const float half = (1u << shift) * (CELLS_SIDE / 2 / GRID);
    const auto middle = [shift](unsigned key) { return float(2 * (key >> shift) + 1); };
    within = (at - mul_add({middle(key.x), middle(key.y), all.is_two_d ? 0 : middle(key.z)}, half, low)) * (1 / half);
    if (word >> CELL_INDEX_BITS != CELL_CUT) return word;
    const Cut& cut = all.cuts[word & CELL_INDEX];
    const auto [x, y, z] = within;
    const float height = dot(cut.linear, within, dot(cut.squares, {x * x, y * y, z * z}, dot(cut.products, {y * z, z * x, x * y}, cut.constant)));
    return fabsf(height) > cut.margin ? cut.sides[height < 0] : CELL_DIRECT;
}

// Moves a point to the upper side of every plane. Gives the sign that takes each component of the
// field there and back.
DEVICE float3 fold(const Folds& folds, float3& at) {
    float parity = 1;
    const auto along = [&parity](float& place, float plane, float own) {
        if (!(place < plane)) return 1.f;
        place = 2 * plane - place, parity *= own;
        return -1.f;
    };
    const float3 signs = {along(at.x, folds.planes.x, folds.parities.x), along(at.y, folds.planes.y, folds.parities.y),
                          along(at.z, folds.planes.z, folds.parities.z)};
    return signs * parity;
}

// Adds the bodies' field to that of the sources. Every lane of the warp must call it.
__device__ __noinline__ Reading total_field(const Bodies& all, float3 point, float3 others, bool live) {
    float3 at = in_model(all, point);
    if (dot(at, all.half_space.normal) < all.half_space.height) others = others + all.half_space.field;
    const PatchNode& root = all.nodes[0];
    const auto is_far = [&](float3 from) { return length(from - of_child(root.centre, 0)) > root.reach[1][0][0]; };
    const bool is_distant = is_far(at) && (all.mirror.end == 0 || is_far(mirrored(all.mirror, at)));
    const bool is_in_plane = all.is_mirrored && at.z == 0;
    const float3 signs = is_distant ? float3{1, 1, 1} : fold(all.folds, at);
    const auto with_signs = [signs](float3 field) { return float3{field.x * signs.x, field.y * signs.y, field.z * signs.z}; };
    others = with_signs(others);
    Reading own = {};
    bool is_waiting = live && root.clusters != 0;
    if (is_waiting && is_distant) {
        own = with_images(all, at, [&](float3 from) { return of_multipole(all, root, 0, from - of_child(root.centre, 0)); });
        is_waiting = false;
    } else if (is_waiting) {
        float3 within;
        const unsigned word = find_cell(all, at, within);
        if (word >> CELL_INDEX_BITS == CELL_FIT) {
            const float* terms = all.fits + size_t(word & CELL_INDEX) * TERMS;
            const float4 found = expand(all.is_two_d, terms, within);
            own.field = mul_add(within, __ldg(terms), {found.x, found.y, found.z}), is_waiting = false;
        } else if (all.edge_count != 0) {
            is_waiting = !read_edge_cell(all, at, own.field);
        }
    }
    // A sum whose terms cancel is done again, strictly. A team's lanes all ask for the same point.
    bool is_strict = false;
    while (const unsigned waiting = __ballot_sync(ALL_LANES, is_waiting)) {
        const unsigned first = __ffs(waiting) - 1;
        const auto of_first = [first](auto value) { return __shfl_sync(ALL_LANES, value, first); };
        const float3 target = {of_first(at.x), of_first(at.y), of_first(at.z)};
        const bool strictly = of_first(unsigned(is_strict));
        const Reading found = with_images(all, target, [&](float3 from) { return sum_patches(all, from, strictly); });
        const bool is_same = at.x == target.x && at.y == target.y && at.z == target.z && is_strict == strictly;
        if (!is_waiting || !(is_same || lane() == first)) continue;
        own = found;
        is_waiting = !is_strict && found.terms * all.field_scale > MAX_CANCELLATION * length(mul_add(found.field, all.field_scale, others));
        is_strict = true;
    }
    float3 field = with_signs(mul_add(own.field, all.field_scale, others));
    if (is_in_plane) field.z = 0;
    return {field, own.terms * all.field_scale};
}

}  // namespace bodies
