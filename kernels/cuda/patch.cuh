// A patch's shape, and walks of the tree for the nearest patch and the first that a ray meets.
// The CPU versions are patch.rs and search.rs in compute/src/bem/fast.
#pragma once
#include "common.cuh"

namespace bodies {

DEVICE float3 cross(float3 a, float3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
DEVICE float3 normalize(float3 a) { return a * rsqrtf(dot(a, a, 1e-36f)); }
DEVICE float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

DEVICE float3 in_model(const Bodies& all, float3 at) { return {at.x, at.y, all.is_two_d ? 0 : at.z}; }

DEVICE float3 coefficient(const Bodies& all, const LocalPatch& patch, unsigned row, unsigned power) {
    const float4 words = __ldg(all.positions + patch.position + row * patch.terms_u + power);
    return {words.x, words.y, words.z};
}

// A position from the patch's centre, with its first and second derivatives.
struct Jet {
    float3 at, u, v, uu, uv, vv;

    // It points to the front.
    DEVICE float3 normal() const { return normalize(cross(normalize(u), v)); }

    // The change of the parameters that moves the point most nearly by this vector.
    DEVICE float2 parameters_of(float3 vector) const {
        const float3 area = cross(u, v), across = cross(vector, area) * (1 / dot(area, area, 1e-36f));
        return {-dot(v, across), dot(u, across)};
    }

    // The second fundamental form.
    DEVICE float bend(float3 normal, float2 a, float2 b) const {
        return dot(normal, uu * (a.x * b.x) + uv * (a.x * b.y + a.y * b.x) + vv * (a.y * b.y));
    }
};

DEVICE Jet jet_at(const Bodies& all, const LocalPatch& patch, float2 at) {
    // At the centre, only the first few coefficients count.
    const unsigned most = at.x == 0 && at.y == 0 ? 3 : MAX_PATCH_TERMS;
    Jet jet = {};
#pragma unroll 1
    for (unsigned row = min(patch.terms_v, most); row-- > 0;) {
        float3 value = {}, slope = {}, bend = {};
#pragma unroll 4
        for (unsigned power = min(patch.terms_u, most); power-- > 0;) {
            bend = mul_add(bend, at.x, slope), slope = mul_add(slope, at.x, value);
            value = mul_add(value, at.x, coefficient(all, patch, row, power));
        }
        jet.vv = mul_add(jet.vv, at.y, jet.v), jet.uv = mul_add(jet.uv, at.y, jet.u);
        jet.v = mul_add(jet.v, at.y, jet.at), jet.u = mul_add(jet.u, at.y, slope);
        jet.at = mul_add(jet.at, at.y, value), jet.uu = mul_add(jet.uu, at.y, bend);
    }
    if (patch.terms_u == 1) jet.u = {0, 0, -1};
    jet.uu = jet.uu * 2, jet.vv = jet.vv * 2;
    return jet;
}

// The point of a patch that is nearest to a target, with the offset from the target and the tangents.
struct Foot {
    float2 uv;
    float3 offset, u, v;
};

__device__ __noinline__ Foot foot_on(const Bodies& all, const LocalPatch& patch, float3 target, bool is_rough = false) {
    constexpr float INSIDE = 1 - 1e-6f;
    const float max_step = is_rough ? 0.3f : 0.03f, max_miss = is_rough ? 1e-2f : 1e-4f;
    float2 uv = {0, 0};
#pragma unroll 1
    for (int rounds = 1;; ++rounds) {
        const Jet jet = jet_at(all, patch, uv);
        const float3 away = target - jet.at;
        // On the concave side the curvature is left out, which keeps the step downhill.
        const float by_u = 1 / (dot(jet.u, jet.u, 1e-30f) - fminf(dot(away, jet.uu), 0));
        const float by_v = 1 / (dot(jet.v, jet.v, 1e-30f) - fminf(dot(away, jet.vv), 0));
        const float mixed = dot(jet.u, jet.v), of_u = mixed * by_u, of_v = mixed * by_v;
        const float2 apart = {dot(away, jet.u) * by_u, dot(away, jet.v) * by_v};
        const float free = (apart.x - of_u * apart.y) / fmaxf(1 - of_u * of_v, 1e-6f);
        const float along_v = clamp(apart.y - of_v * clamp(free, -INSIDE - uv.x, INSIDE - uv.x), -INSIDE - uv.y, INSIDE - uv.y);
        const float along_u = clamp(apart.x - of_u * along_v, -INSIDE - uv.x, INSIDE - uv.x);
        uv = {uv.x + along_u, uv.y + along_v};
        const float3 second = jet.uu * (along_u * along_u / 2) + jet.uv * (along_u * along_v) + jet.vv * (along_v * along_v / 2);
        const float3 offset = jet.u * along_u + jet.v * along_v + second - away;
        const bool is_close = fmaxf(fabsf(along_u), fabsf(along_v)) < max_step || patch.terms_u * patch.terms_v <= 4;
        if ((is_close && dot(second, second) <= max_miss * dot(offset, offset) + 1e-15f) || rounds == 8) return {uv, offset, jet.u, jet.v};
    }
}

// A point of a patch as seen from elsewhere. The normal is zero if the patch's box stood in for it.
struct Found {
    const LocalPatch* patch = nullptr;
    float3 offset = {}, normal = {};
    float distance = 0;

    // 0 if it is seen from the front, and 1 from behind.
    DEVICE unsigned side() const { return dot(offset, normal) > 0; }
};

// How far a ray runs to a patch whose box it enters at `run`, or -1. Each round solves a quadratic
// model of the ray's height, so a ray that grazes finds the first of its two crossings.
DEVICE float hit_on(const Bodies& all, const LocalPatch& patch, float3 origin, float3 direction, float run, float3& normal) {
    constexpr float BEYOND = 1.4f;
    float2 uv = foot_on(all, patch, mul_add(direction, run, origin), true).uv;
#pragma unroll 1
    for (int round = 0; round < 6; ++round) {
        const Jet jet = jet_at(all, patch, uv);
        const float3 away = mul_add(direction, run, origin) - jet.at;
        const float2 shift = jet.parameters_of(away), rate = jet.parameters_of(direction);
        normal = jet.normal();
        const float height = dot(away, normal) - jet.bend(normal, shift, shift) / 2;
        const float slope = dot(direction, normal) - jet.bend(normal, shift, rate), bend = -jet.bend(normal, rate, rate) / 2;
        const float sum = -(slope + copysignf(sqrtf(slope * slope - 4 * bend * height), slope)) / 2;
        const float further = run + height / sum >= 0 ? height / sum : sum / bend;
        if (!(run + further >= 0 && further < FAR_AWAY)) break;
        const float2 change = {fmaf(rate.x, further, shift.x), fmaf(rate.y, further, shift.y)};
        uv = {clamp(uv.x + change.x, -BEYOND, BEYOND), clamp(uv.y + change.y, -BEYOND, BEYOND)}, run += further;
        if (fmaxf(fabsf(change.x), fabsf(change.y)) < 2e-3f) return fmaxf(fabsf(uv.x), fabsf(uv.y)) <= 1 + SEAM_OVERLAP ? run : -1;
    }
    return -1;
}

DEVICE float3 of_child(const Array<Array<float, 16>, 3>& vectors, unsigned child) {
    return {__ldg(&vectors[0][child]), __ldg(&vectors[1][child]), __ldg(&vectors[2][child])};
}

// A vector along the axes of a child's box.
DEVICE float3 in_box(const PatchNode& node, unsigned child, float3 vector) {
    return {dot(of_child(node.axes[0], child), vector), dot(of_child(node.axes[1], child), vector), dot(of_child(node.axes[2], child), vector)};
}

// From a child's box to a point, along the box's axes.
DEVICE float3 from_box(const PatchNode& node, unsigned child, float3 at) {
    const float3 own = in_box(node, child, at - of_child(node.centre, child)), half = of_child(node.half, child);
    return own - float3{clamp(own.x, -half.x, half.x), clamp(own.y, -half.y, half.y), clamp(own.z, -half.z, half.z)};
}

// Visits the patches of these kinds whose `bound` is under `limit`, the least in each node first.
// The visits lower `limit`.
template <class Bound, class Visit>
DEVICE void search(const Bodies& all, unsigned index, unsigned kinds, const float& limit, Bound bound, Visit visit) {
    unsigned indices[MAX_TREE_DEPTH], lefts[MAX_TREE_DEPTH], depth = 0;
    unsigned left = all.nodes[index].patches | all.nodes[index].clusters;
    while (true) {
        const PatchNode& node = all.nodes[index];
        float least = limit;
        int first = -1;
        for (unsigned rest = left; rest != 0; rest &= rest - 1) {
            const unsigned child = __ffs(rest) - 1;
            const float own = node.kinds[child] & kinds ? bound(node, child) : INFINITY;
            if (!(own < limit)) left &= ~(1u << child);
            if (own < least) least = own, first = child;
        }
        if (first < 0) {
            if (depth-- == 0) return;
            index = indices[depth], left = lefts[depth];
            continue;
        }
        left &= ~(1u << first);
        if (node.patches >> first & 1) {
            visit(node, first, least);
        } else {
            indices[depth] = index, lefts[depth++] = left, index = node.child[first];
            left = all.nodes[index].patches | all.nodes[index].clusters;
        }
    }
}

// The nearest patch of these kinds under a node. If `is_rough`, the distance may be out by a half,
// except close to a surface.
__device__ __noinline__ Found nearest(const Bodies& all, unsigned root, unsigned kinds, float3 at, bool is_rough) {
    Found best;
    float limit = INFINITY, best_score = INFINITY;
    const auto bound = [&](const PatchNode& node, unsigned child) { return length(from_box(node, child, at)); };
    search(all, root, kinds, limit, bound, [&](const PatchNode& node, unsigned child, float to_box) {
        Found found = {all.patches + node.child[child]};
        if (is_rough && to_box > node.radius[child] / 4) {
            const float3 own = from_box(node, child, at) * -1;
            found.offset = of_child(node.axes[0], child) * own.x + of_child(node.axes[1], child) * own.y + of_child(node.axes[2], child) * own.z;
        } else {
            const Foot foot = foot_on(all, *found.patch, at - found.patch->centre, is_rough);
            found.offset = foot.offset, found.normal = normalize(cross(normalize(foot.u), foot.v));
        }
        // Of the faces that meet at an edge, the one that is seen most squarely tells the side.
        found.distance = length(found.offset);
        const float score = found.distance - 1e-2f * fabsf(dot(found.offset, found.normal));
        if (score < best_score) best = found, best_score = score, limit = found.distance * (is_rough ? 0.7f : 1.01f);
    });
    return best;
}

// The first patch of these kinds that a ray meets within `range`.
__device__ __noinline__ Found cast(const Bodies& all, unsigned kinds, float3 origin, float3 direction, float range) {
    Found best;
    const auto bound = [&](const PatchNode& node, unsigned child) {
        const float3 from = in_box(node, child, origin - of_child(node.centre, child));
        const float3 along = in_box(node, child, direction), half = of_child(node.half, child);
        float entry = 0, exit = range;
        const auto clip = [&](float from, float along, float half) {
            const float slowness = 1 / copysignf(fmaxf(fabsf(along), 1e-20f), along), within = (half + 1e-7f) * fabsf(slowness);
            entry = fmaxf(entry, -from * slowness - within), exit = fminf(exit, within - from * slowness);
        };
        clip(from.x, along.x, half.x), clip(from.y, along.y, half.y), clip(from.z, along.z, half.z);
        return entry <= exit ? entry : INFINITY;
    };
    search(all, 0, kinds, range, bound, [&](const PatchNode& node, unsigned child, float entry) {
        const LocalPatch& patch = all.patches[node.child[child]];
        float3 normal;
        const float run = hit_on(all, patch, origin - patch.centre, direction, entry, normal);
        if (run >= 0 && run <= range) best = {&patch, direction * run, normal, run}, range = run;
    });
    return best;
}

}  // namespace bodies
