// Writes one result of each kind of read that OpenCL C lacks into a row of `results`.

#include "ptx_image.cuh"

using namespace ptxl;

extern "C" __global__ void probe(image2d_ro flat, imagecube_ro cube, image2d_wo results) {
  constexpr sampler edge = address_clamp_to_edge;
  constexpr sampler normalized = edge | normalized_coords;
  const float2 corner = {2.0f, 1.0f}, centre = {1.5f, 2.5f};
  const auto moved = offset(make_int2(1, -2));

  write(results, {0, 0}, sample<float4>(flat, edge, centre, moved));
  write(results, {1, 0}, gather<float4>(flat, edge, corner, green));
  write(results, {2, 0}, gather<float4>(flat, edge, make_float2(1.0f, 3.0f), alpha, moved));
  write(results, {3, 0}, read<float4>(flat, make_int2(1, 0), 1));
  write(results, {4, 0}, sample<float4>(flat, normalized, make_float2(0.25f, 0.75f), lod(1)));
  write(results, {5, 0}, read<half4>(flat, make_int2(3, 1)));
  write(results, {6, 0}, sample<float4>(cube, normalized, make_float3(0, -1, 0)));
  write(results, {7, 0}, read<float4>(cube, make_int3(0, 0, 4)));
  write(results, {8, 0},
        make_float4(compare(flat, edge, centre, 35, test::less),
                    compare(flat, edge, centre, 35, test::greater_equal),
                    compare(flat, edge, centre, moved, 8, test::equal),
                    compare(flat, edge | filter_linear, corner, 5, test::less)));
  write(results, {9, 0}, make_float4(width(flat), levels(flat), height(cube), work_dim()));
}
