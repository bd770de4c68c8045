// Sample kernels. ../rust/kernels and ../cuda hold the same ones.

constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t tiled =
    CLK_ADDRESS_MIRRORED_REPEAT | CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR;

// Blurs with a 5 x 5 tent, and scales the result by `gain`.
kernel void blur(read_only image2d_t source, write_only image2d_t target, float gain) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0.0f;
  for (int dy = -2; dy <= 2; dy++) {
    for (int dx = -2; dx <= 2; dx++) {
      float weight = (4 >> abs(dx)) * (4 >> abs(dy));
      sum += weight * read_imagef(source, edge, at + (int2)(dx, dy));
    }
  }
  write_imagef(target, at, sum * gain);
}

// Shows the source, mirrored at its edges, with pixels `step` of its width and height apart.
kernel void tile(read_only image2d_t source, write_only image2d_t target, float step) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(target, at, read_imagef(source, tiled, convert_float2(at) * step));
}
