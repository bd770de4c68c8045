// Sample kernels. ../rust/kernels and ../opencl hold the same ones.

#include "ptx_image.cuh"

constexpr ptxl::sampler edge = ptxl::address_clamp_to_edge;
constexpr ptxl::sampler tiled =
    ptxl::address_mirrored_repeat | ptxl::normalized_coords | ptxl::filter_linear;

// Blurs with a 5 x 5 tent, and scales the result by `gain`.
extern "C" __global__ void blur(ptxl::image2d_ro source, ptxl::image2d_wo target, float gain) {
  int x = ptxl::global_id(0), y = ptxl::global_id(1);
  float4 sum = {};
  for (int dy = -2; dy <= 2; dy++) {
    for (int dx = -2; dx <= 2; dx++) {
      float weight = (4 >> abs(dx)) * (4 >> abs(dy));
      float4 texel = ptxl::fetch<float4>(source, edge, make_int2(x + dx, y + dy));
      sum.x += weight * texel.x;
      sum.y += weight * texel.y;
      sum.z += weight * texel.z;
      sum.w += weight * texel.w;
    }
  }
  ptxl::write(target, {x, y}, make_float4(sum.x * gain, sum.y * gain, sum.z * gain, sum.w * gain));
}

// Shows the source, mirrored at its edges, with pixels `step` of its width and height apart.
extern "C" __global__ void tile(ptxl::image2d_ro source, ptxl::image2d_wo target, float step) {
  int x = ptxl::global_id(0), y = ptxl::global_id(1);
  ptxl::write(target, {x, y}, ptxl::sample<float4>(source, tiled, make_float2(x * step, y * step)));
}
