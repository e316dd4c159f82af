// The direct sum over point charges: through shared tiles for a line in each lane, or by teams.
#pragma once
#include "common.cuh"

constexpr unsigned NO_SOURCE = ~0u;

struct Sum {
    float3 field;
    // Squared distances to the nearest charge and to the next, or to where unlisted ones begin.
    float nearest, second;
    unsigned index;

    DEVICE static Sum within(float horizon) {
        return {{0, 0, 0}, horizon * horizon, horizon * horizon, NO_SOURCE};
    }

    // The horizon is further than any charge can be, yet in proportion, for a scene that has none.
    DEVICE static Sum of_everything(float3 at) {
        return within((fabsf(at.x) + fabsf(at.y) + fabsf(at.z) + 2) * 4);
    }

    template <bool NEAREST, bool TWO_D>
    DEVICE void add(float3 at, Source source, unsigned source_index) {
        const float3 away = at - source.at;
        const float squared = dot(away, away, SOFTENING), inverse = rsqrtf(squared);
        const float weight = (TWO_D ? source.q : source.q * inverse) * (inverse * inverse);
        field = mul_add(away, weight, field);
        if (NEAREST) note(squared, source_index);
    }

    DEVICE void note(float squared, unsigned source_index) {
        if (squared < nearest) index = source_index;
        second = fminf(second, fmaxf(squared, nearest));
        nearest = fminf(nearest, squared);
    }
};

// Where the sum is taken: line charges have no depth.
DEVICE float3 placed(const Rules& rules, float3 at) { return {at.x, at.y, rules.two_d ? 0 : at.z}; }

// Charges stream through two shared tiles, one being copied while the other is summed. If both
// tiles hold all of them they stay, and warps never wait for each other.
class TileSummer {
  public:
    DEVICE explicit TileSummer(const Pass& pass) : pass(pass) {
        fetch(0, 0);
        if (!streams() && pass.source_count > TILE) fetch(1, 1);
        await_fetch();
    }

    // No barrier here: a warp's lanes may leave by different ways.
    DEVICE ~TileSummer() { await_own_fetch(); }

    // Whether any line that shares this thread's barriers is live.
    DEVICE bool any(bool live) { return streams() ? __syncthreads_or(live) : __any_sync(ALL_LANES, live); }

    template <bool NEAREST> DEVICE Sum sum(float3 point, bool live) {
        const float3 at = placed(pass.rules, point);
        const unsigned tiles = div_ceil(pass.source_count, TILE);
        const bool wanted = !streams() || __any_sync(ALL_LANES, live);
        Sum sum = Sum::of_everything(at);
        float3 field = {0, 0, 0};
        for (unsigned tile = 0; tile < tiles; ++tile) {
            const Source* sources = buffer(streams() ? current : tile);
            if (streams()) {
                await_fetch();
                // The last tile fetches the first, for the next sum.
                fetch(current ^= 1, tile + 1 < tiles ? tile + 1 : 0);
            }
            const unsigned first = tile * TILE, count = wanted ? min(TILE, pass.source_count - first) : 0;
            sum.field = {0, 0, 0};
            if (pass.rules.two_d) add_tile<NEAREST, true>(sum, at, sources, first, count);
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
    DEVICE static void add_tile(Sum& sum, float3 at, const Source* sources, unsigned first, unsigned count) {
#pragma unroll 1
        for (unsigned run = 0; run < count; run += UNROLL) {
#pragma unroll
            for (unsigned k = 0; k < UNROLL; ++k) sum.add<NEAREST, TWO_D>(at, sources[run + k], first + run + k);
        }
    }

    DEVICE void fetch(unsigned which, unsigned tile) {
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

    DEVICE static void await_own_fetch() {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    }

    DEVICE static void await_fetch() {
        await_own_fetch();
        __syncthreads();
    }
};

// A team of blocks shares one line's sum, and all of its threads get the same result. The slices
// and their order follow from the count of charges alone, so a team's size changes no bit.
class TeamSummer {
  public:
    DEVICE explicit TeamSummer(const Pass& pass) : pass(pass) {}

    DEVICE unsigned team() const { return blockIdx.x / pass.team_size; }
    DEVICE unsigned rank() const { return blockIdx.x % pass.team_size; }

    template <bool NEAREST> DEVICE Sum sum(float3 point, bool) {
        const float3 at = placed(pass.rules, point);
        const unsigned tiles = div_ceil(pass.source_count, TILE);
        const unsigned slice_size = max(TEAM_SLICE, div_ceil(tiles, TEAM_SLICES) * TILE);
        const unsigned slices = div_ceil(pass.source_count, slice_size);
        // Rounds alternate between two sets of shares, so that one barrier a round is enough.
        Share* shares = pass.shares + (2 * team() + rounds % 2) * TEAM_SLICES;
        constexpr unsigned WARPS = BLOCK / WARP;
        for (unsigned slice = rank() * WARPS + threadIdx.x / WARP; slice < slices; slice += pass.team_size * WARPS) {
            const unsigned first = slice * slice_size, end = min(first + slice_size, tiles * TILE);
            Sum part = pass.rules.two_d ? sum_slice<NEAREST, true>(at, first, end) : sum_slice<NEAREST, false>(at, first, end);
            combine_lanes<NEAREST>(part);
            if (lane() == 0) shares[slice] = {part.field, part.index, part.nearest, part.second, {0, 0}};
        }
        await_team();
        Sum sum = Sum::of_everything(at);
        for (unsigned slice = lane(); slice < slices; slice += WARP) {
            // Past the L1 cache, which may hold this place from two rounds ago.
            const float4* words = reinterpret_cast<const float4*>(shares + slice);
            const float4 low = __ldcg(words), high = __ldcg(words + 1);
            combine<NEAREST>(sum, {{low.x, low.y, low.z}, high.x, high.y, __float_as_uint(low.w)});
        }
        combine_lanes<NEAREST>(sum);
        return sum;
    }

  private:
    const Pass& pass;
    unsigned rounds = 0;

    template <bool NEAREST, bool TWO_D> DEVICE Sum sum_slice(float3 at, unsigned first, unsigned end) const {
        Sum sum = Sum::of_everything(at);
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

    // It commutes exactly, so every lane of a butterfly ends with the same bits.
    template <bool NEAREST> DEVICE static void combine(Sum& sum, Sum other) {
        sum.field = sum.field + other.field;
        if (!NEAREST) return;
        if (other.nearest == sum.nearest) sum.index = min(sum.index, other.index);
        sum.note(other.nearest, other.index);
        sum.second = fminf(sum.second, other.second);
    }

    template <bool NEAREST> DEVICE static void combine_lanes(Sum& sum) {
        for (unsigned reach = 1; reach < WARP; reach *= 2) {
            const auto across = [reach](auto value) { return __shfl_xor_sync(ALL_LANES, value, reach); };
            Sum other = sum;
            other.field = {across(sum.field.x), across(sum.field.y), across(sum.field.z)};
            if (NEAREST) other = {other.field, across(sum.nearest), across(sum.second), across(sum.index)};
            combine<NEAREST>(sum, other);
        }
    }

    // The launch is cooperative, so all of a team's blocks are resident and the wait ends.
    DEVICE void await_team() {
        ++rounds;
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            unsigned* arrivals = pass.arrivals + team();
            atomicAdd(arrivals, 1u);
            while (atomicOr(arrivals, 0u) < rounds * pass.team_size) {}
            __threadfence();
        }
        __syncthreads();
    }
};
