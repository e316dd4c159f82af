// The direct (all-pairs) sum over point charges: tiled through shared memory with a line in each
// lane, or split among a team of blocks. Sources must be padded to whole tiles.
// compute/src/laws/direct_sum_f32.rs is the CPU version.
#pragma once
#include "common.cuh"

constexpr unsigned NO_SOURCE = ~0u;

struct FieldSum {
    float3 field;
    // Squared distances to the nearest and second nearest charges, at most the cutoff's.
    float nearest_sq, second_sq;
    unsigned index;

    DEVICE static FieldSum with_cutoff(float cutoff) {
        return {{0, 0, 0}, cutoff * cutoff, cutoff * cutoff, NO_SOURCE};
    }

    // The cutoff lies beyond every charge, and scales with `at` for a scene that has none.
    DEVICE static FieldSum empty_at(float3 at) {
        return with_cutoff((fabsf(at.x) + fabsf(at.y) + fabsf(at.z) + 2) * 4);
    }

    template <bool NEAREST, bool TWO_D>
    DEVICE void add(float3 at, Source source, unsigned source_index) {
        const float3 offset = at - source.at;
        const float squared = dot(offset, offset, SOFTENING), inverse = rsqrtf(squared);
        const float weight = (TWO_D ? source.q : source.q * inverse) * (inverse * inverse);
        field = mul_add(offset, weight, field);
        if (NEAREST) update_nearest(squared, source_index);
    }

    DEVICE void update_nearest(float squared, unsigned source_index) {
        if (squared < nearest_sq) index = source_index;
        second_sq = fminf(second_sq, fmaxf(squared, nearest_sq));
        nearest_sq = fminf(nearest_sq, squared);
    }
};

// Line charges are infinite in z, so a 2D sum ignores it.
DEVICE float3 project_2d(const TraceParams& params, float3 at) { return {at.x, at.y, params.two_d ? 0 : at.z}; }

// Double-buffers the charges through shared memory: one tile is copied while the other is summed.
// If two tiles hold them all, they stay resident and warps never wait for each other.
class TileEvaluator {
  public:
    DEVICE explicit TileEvaluator(const Pass& pass) : pass(pass) {
        prefetch(0, 0);
        if (!streams() && pass.source_count > TILE) prefetch(1, 1);
        wait_block();
    }

    // No barrier here: a warp's lanes may have diverged.
    DEVICE ~TileEvaluator() { wait_thread(); }

    // Whether any line that shares this thread's barriers is live.
    DEVICE bool any(bool live) { return streams() ? __syncthreads_or(live) : __any_sync(ALL_LANES, live); }

    template <bool NEAREST> DEVICE FieldSum sum(float3 point, bool live) {
        const float3 at = project_2d(pass.params, point);
        const unsigned tiles = div_ceil(pass.source_count, TILE);
        const bool needed = !streams() || __any_sync(ALL_LANES, live);
        FieldSum sum = FieldSum::empty_at(at);
        float3 field = {0, 0, 0};
        for (unsigned tile = 0; tile < tiles; ++tile) {
            const Source* sources = buffer(streams() ? current : tile);
            if (streams()) {
                wait_block();
                // The last tile fetches the first, for the next sum.
                prefetch(current ^= 1, tile + 1 < tiles ? tile + 1 : 0);
            }
            const unsigned first = tile * TILE, count = needed ? min(TILE, pass.source_count - first) : 0;
            sum.field = {0, 0, 0};
            if (pass.params.two_d) add_tile<NEAREST, true>(sum, at, sources, first, count);
            else add_tile<NEAREST, false>(sum, at, sources, first, count);
            field = field + sum.field;
        }
        sum.field = field;
        return sum;
    }

  private:
    static constexpr unsigned UNROLL = 8;
    const Pass& pass;
    unsigned current = 0;

    DEVICE bool streams() const { return pass.source_count > 2 * TILE; }

    DEVICE static Source* buffer(unsigned which) {
        __shared__ Source tiles[2][TILE];
        return tiles[which];
    }

    template <bool NEAREST, bool TWO_D>
    DEVICE static void add_tile(FieldSum& sum, float3 at, const Source* sources, unsigned first, unsigned count) {
#pragma unroll 1
        for (unsigned run = 0; run < count; run += UNROLL) {
#pragma unroll
            for (unsigned k = 0; k < UNROLL; ++k) sum.add<NEAREST, TWO_D>(at, sources[run + k], first + run + k);
        }
    }

    DEVICE void prefetch(unsigned which, unsigned tile) {
#pragma unroll
        for (unsigned first = 0; first < TILE; first += BLOCK) {
            Source* to = buffer(which) + first + threadIdx.x;
            const Source* from = pass.sources + tile * TILE + first + threadIdx.x;
#if __CUDA_ARCH__ >= 800
            const unsigned shared = __cvta_generic_to_shared(to);
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
#else
            *to = *from;
#endif
        }
    }

    DEVICE static void wait_thread() {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    }

    DEVICE static void wait_block() {
        wait_thread();
        __syncthreads();
    }
};

// A team of blocks shares one line's sum, and all of its threads get the same result. The slices
// and their order depend on the number of charges alone, so the team's size changes no bit.
class TeamEvaluator {
  public:
    DEVICE explicit TeamEvaluator(const Pass& pass) : pass(pass) {}

    // The barriers that the team has met in this pass.
    unsigned rounds = 0;

    DEVICE unsigned team() const { return blockIdx.x / pass.team_size; }
    DEVICE unsigned rank() const { return blockIdx.x % pass.team_size; }

    template <bool NEAREST> DEVICE FieldSum sum(float3 point, bool) {
        const float3 at = project_2d(pass.params, point);
        const unsigned tiles = div_ceil(pass.source_count, TILE);
        const unsigned slice_size = max(MIN_SLICE_SIZE, div_ceil(tiles, MAX_SLICES) * TILE);
        const unsigned slices = div_ceil(pass.source_count, slice_size);
        // Partial sums are double-buffered, so that one barrier a round is enough.
        PartialSum* partial_sums = pass.partial_sums + (2 * team() + rounds % 2) * MAX_SLICES;
        constexpr unsigned WARPS = BLOCK / WARP;
        for (unsigned slice = rank() * WARPS + threadIdx.x / WARP; slice < slices; slice += pass.team_size * WARPS) {
            const unsigned first = slice * slice_size, end = min(first + slice_size, tiles * TILE);
            FieldSum part = pass.params.two_d ? sum_slice<NEAREST, true>(at, first, end) : sum_slice<NEAREST, false>(at, first, end);
            warp_reduce<NEAREST>(part);
            if (lane() == 0) partial_sums[slice] = {part.field, part.index, part.nearest_sq, part.second_sq, {0, 0}};
        }
        sync_team();
        FieldSum sum = FieldSum::empty_at(at);
        for (unsigned slice = lane(); slice < slices; slice += WARP) {
            // Bypasses the L1 cache, which may hold this address from two rounds ago.
            const float4* words = reinterpret_cast<const float4*>(partial_sums + slice);
            const float4 low = __ldcg(words), high = __ldcg(words + 1);
            combine<NEAREST>(sum, {{low.x, low.y, low.z}, high.x, high.y, __float_as_uint(low.w)});
        }
        warp_reduce<NEAREST>(sum);
        return sum;
    }

  private:
    const Pass& pass;

    template <bool NEAREST, bool TWO_D> DEVICE FieldSum sum_slice(float3 at, unsigned first, unsigned end) const {
        FieldSum sum = FieldSum::empty_at(at);
#pragma unroll 1
        for (unsigned tile = first; tile < end; tile += TILE) {
#pragma unroll
            for (unsigned k = 0; k < TILE; k += WARP) {
                const unsigned index = tile + k + lane();
                sum.add<NEAREST, TWO_D>(at, load_source(pass.sources, index), index);
            }
        }
        return sum;
    }

    // Exactly commutative, so every lane of a butterfly reduction ends with the same bits.
    template <bool NEAREST> DEVICE static void combine(FieldSum& sum, FieldSum other) {
        sum.field = sum.field + other.field;
        if (!NEAREST) return;
        if (other.nearest_sq == sum.nearest_sq) sum.index = min(sum.index, other.index);
        sum.update_nearest(other.nearest_sq, other.index);
        sum.second_sq = fminf(sum.second_sq, other.second_sq);
    }

    template <bool NEAREST> DEVICE static void warp_reduce(FieldSum& sum) {
        for (unsigned lane_mask = 1; lane_mask < WARP; lane_mask *= 2) {
            const auto shuffle = [lane_mask](auto value) { return __shfl_xor_sync(ALL_LANES, value, lane_mask); };
            FieldSum other = sum;
            other.field = {shuffle(sum.field.x), shuffle(sum.field.y), shuffle(sum.field.z)};
            if (NEAREST) other = {other.field, shuffle(sum.nearest_sq), shuffle(sum.second_sq), shuffle(sum.index)};
            combine<NEAREST>(sum, other);
        }
    }

    // A barrier across one team, like cooperative groups' grid sync. The launch is cooperative, so
    // all blocks are resident and it can't deadlock.
    DEVICE void sync_team() {
        ++rounds;
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            unsigned* barriers = pass.barriers + team();
            atomicAdd(barriers, 1u);
            while (atomicOr(barriers, 0u) < rounds * pass.team_size) {}
            __threadfence();
        }
        __syncthreads();
    }
};
