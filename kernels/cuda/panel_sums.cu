// The direct sums that cells are fitted to, with a warp for each point. The CPU version is
// compute/src/bem/fast/sampling.rs.
#include "bodies.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK, BLOCKS_PER_SM) sum_panels(const PanelSums sums) {
    const unsigned index = thread_in_grid() / WARP;
    if (index >= sums.count) return;
    const Bodies& all = *sums.bodies;
    const float4 point = sums.points[index];
    const auto sum = [&](float3 from) { return bodies::sum_patches(all, from, point.w != 0); };
    const bodies::Reading found = bodies::with_images(all, {point.x, point.y, point.z}, sum);
    if (lane() == 0) sums.points[index] = {found.field.x, found.field.y, found.field.z, found.terms};
}
