// Kernels with few reads to share, or none: the lowering must not slow them down.

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

int2 place(void) { return (int2)(get_global_id(0), get_global_id(1)); }

bool outside(write_only image2d_t dst) { return any(place() >= get_image_dim(dst)); }

float2 unit_place(write_only image2d_t dst) {
  return (convert_float2(place()) + 0.5f) / convert_float2(get_image_dim(dst));
}

kernel void levels(read_only image2d_t src, write_only image2d_t dst, float gain, float lift) {
  if (outside(dst)) return;
  write_imagef(dst, place(), read_imagef(src, edge, place()) * gain + lift);
}

kernel void tone_curve(read_only image2d_t src, write_only image2d_t dst, float exponent) {
  if (outside(dst)) return;
  float4 pixel = read_imagef(src, edge, place());
  write_imagef(dst, place(), (float4)(pow(pixel.xyz, exponent), pixel.w));
}

kernel void nv12_to_rgb(read_only image2d_t luma, read_only image2d_t chroma, write_only image2d_t dst) {
  if (outside(dst)) return;
  float y = 1.164f * (read_imagef(luma, edge, place()).x - 0.0627f);
  float2 uv = read_imagef(chroma, edge, place() / 2).xy - 0.5f;
  write_imagef(dst, place(), (float4)(y + 1.793f * uv.y, y - 0.213f * uv.x - 0.533f * uv.y, y + 2.112f * uv.x, 1));
}

kernel void transpose(read_only image2d_t src, write_only image2d_t dst) {
  if (outside(dst)) return;
  write_imagef(dst, place(), read_imagef(src, edge, place().yx));
}

// The same picture, with the work-items laid over the source, so that the writes are the scattered side.
kernel void transpose_writes(read_only image2d_t src, write_only image2d_t dst) {
  if (any(place() >= get_image_dim(src))) return;
  write_imagef(dst, place().yx, read_imagef(src, edge, place()));
}

kernel void rotate_bilinear(read_only image2d_t src, write_only image2d_t dst, float cosine, float sine) {
  if (outside(dst)) return;
  float2 middle = convert_float2(get_image_dim(dst)) * 0.5f;
  float2 d = convert_float2(place()) + 0.5f - middle;
  float2 from = middle + (float2)(cosine * d.x - sine * d.y, sine * d.x + cosine * d.y);
  write_imagef(dst, place(), read_imagef(src, bordered, from));
}

kernel void scale_bilinear(read_only image2d_t src, write_only image2d_t dst) {
  if (outside(dst)) return;
  write_imagef(dst, place(), read_imagef(src, smooth, unit_place(dst)));
}

kernel void colour_table(read_only image2d_t src, read_only image3d_t table, write_only image2d_t dst) {
  if (outside(dst)) return;
  write_imagef(dst, place(), read_imagef(table, smooth, read_imagef(src, edge, place())));
}

// The brightest texel along each ray through a volume.
kernel void project(read_only image3d_t volume, write_only image2d_t dst) {
  if (outside(dst)) return;
  float brightest = 0;
  for (int z = 0; z < get_image_depth(volume); z++)
    brightest = fmax(brightest, read_imagef(volume, edge, (int4)(place(), z, 0)).x);
  write_imagef(dst, place(), brightest);
}

// A 5 x 5 mean from a tile in local memory, for groups of 16 x 16.
kernel void tiled_mean(read_only image2d_t src, write_only image2d_t dst) {
  local float4 tile[20][20];
  int lx = get_local_id(0), ly = get_local_id(1);
  int2 corner = place() - (int2)(lx + 2, ly + 2);
  for (int j = ly; j < 20; j += 16)
    for (int i = lx; i < 20; i += 16) tile[j][i] = read_imagef(src, edge, corner + (int2)(i, j));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (outside(dst)) return;
  float4 sum = 0;
  for (int j = 0; j < 5; j++)
    for (int i = 0; i < 5; i++) sum += tile[ly + j][lx + i];
  write_imagef(dst, place(), sum * 0.04f);
}
