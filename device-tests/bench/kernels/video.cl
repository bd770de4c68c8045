// Video filters in the styles that applications use, with no tuning for either compiler.

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t loose = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;

kernel void sobel(read_only image2d_t src, write_only image2d_t dst, float gain, float bias) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  float4 nw = read_imagef(src, edge, p + (int2)(-1, -1));
  float4 n = read_imagef(src, edge, p + (int2)(0, -1));
  float4 ne = read_imagef(src, edge, p + (int2)(1, -1));
  float4 w = read_imagef(src, edge, p + (int2)(-1, 0));
  float4 e = read_imagef(src, edge, p + (int2)(1, 0));
  float4 sw = read_imagef(src, edge, p + (int2)(-1, 1));
  float4 s = read_imagef(src, edge, p + (int2)(0, 1));
  float4 se = read_imagef(src, edge, p + (int2)(1, 1));
  float4 gx = ne + 2 * e + se - nw - 2 * w - sw;
  float4 gy = sw + 2 * s + se - nw - 2 * n - ne;
  write_imagef(dst, p, sqrt(gx * gx + gy * gy) * gain + bias);
}

void order(float *low, float *high) {
  float smaller = fmin(*low, *high);
  *high = fmax(*low, *high);
  *low = smaller;
}

kernel void median(read_only image2d_t src, write_only image2d_t dst) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= get_image_width(dst) || y >= get_image_height(dst)) return;
  float v[3][3];
  for (int j = 0; j < 3; j++) {
    for (int i = 0; i < 3; i++) v[j][i] = read_imagef(src, edge, (int2)(x + i - 1, y + j - 1)).x;
    order(&v[j][0], &v[j][1]);
    order(&v[j][1], &v[j][2]);
    order(&v[j][0], &v[j][1]);
  }
  float low = fmax(fmax(v[0][0], v[1][0]), v[2][0]);
  float high = fmin(fmin(v[0][2], v[1][2]), v[2][2]);
  order(&v[0][1], &v[1][1]);
  float middle = fmax(v[0][1], fmin(v[1][1], v[2][1]));
  order(&low, &middle);
  write_imagef(dst, (int2)(x, y), fmax(low, fmin(middle, high)));
}

kernel void erode(read_only image2d_t src, write_only image2d_t dst, constant int *shape, int radius) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  int side = 2 * radius + 1;
  uint least = UINT_MAX;
  for (int j = 0; j < side; j++)
    for (int i = 0; i < side; i++)
      if (shape[j * side + i]) least = min(least, read_imageui(src, edge, p + (int2)(i - radius, j - radius)).x);
  write_imageui(dst, p, (uint4)(least));
}

// Averages only the texels inside the image, so its loop bounds differ between work-items.
kernel void box(read_only image2d_t src, write_only image2d_t dst, int radius) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  int2 size = get_image_dim(src);
  if (p.x >= size.x || p.y >= size.y) return;
  float4 sum = 0;
  int count = 0;
  for (int y = max(p.y - radius, 0); y <= min(p.y + radius, size.y - 1); y++)
    for (int x = max(p.x - radius, 0); x <= min(p.x + radius, size.x - 1); x++) {
      sum += read_imagef(src, loose, (int2)(x, y));
      count++;
    }
  write_imagef(dst, p, sum / count);
}

kernel void gaussian(read_only image2d_t src, write_only image2d_t dst, constant float *taps, int radius, int2 step) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int i = -radius; i <= radius; i++) sum += taps[i + radius] * read_imagef(src, edge, p + i * step);
  write_imagef(dst, p, sum);
}

kernel void bilateral(read_only image2d_t src, write_only image2d_t dst, constant float *taps, int radius, float falloff) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= get_image_width(dst) || y >= get_image_height(dst)) return;
  float centre = read_imagef(src, edge, (int2)(x, y)).x;
  float sum = 0, total = 0;
  for (int j = -radius; j <= radius; j++)
    for (int i = -radius; i <= radius; i++) {
      float value = read_imagef(src, edge, (int2)(x + i, y + j)).x;
      float gap = value - centre;
      float weight = taps[i + radius] * taps[j + radius] * exp(-gap * gap * falloff);
      sum += weight * value;
      total += weight;
    }
  write_imagef(dst, (int2)(x, y), sum / total);
}

kernel void unsharp(read_only image2d_t src, write_only image2d_t dst, constant float *matrix, int columns, int rows,
                    float amount) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  int2 corner = p - (int2)(columns / 2, rows / 2);
  float4 pixel = read_imagef(src, edge, p);
  if (amount == 0) {
    write_imagef(dst, p, pixel);
    return;
  }
  float4 blurred = 0;
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < columns; i++) blurred += matrix[j * columns + i] * read_imagef(src, edge, corner + (int2)(i, j));
  write_imagef(dst, p, pixel + (pixel - blurred) * amount);
}

#define AT(image, dx, dy) read_imagef(image, edge, (int2)(x + (dx), y + (dy))).x

// Gradient-corrected linear interpolation of an RGGB mosaic.
kernel void demosaic(read_only image2d_t raw, write_only image2d_t dst) {
  int x = get_global_id(0), y = get_global_id(1);
  float c = AT(raw, 0, 0);
  float h1 = AT(raw, -1, 0) + AT(raw, 1, 0), h2 = AT(raw, -2, 0) + AT(raw, 2, 0);
  float v1 = AT(raw, 0, -1) + AT(raw, 0, 1), v2 = AT(raw, 0, -2) + AT(raw, 0, 2);
  float corners = AT(raw, -1, -1) + AT(raw, 1, -1) + AT(raw, -1, 1) + AT(raw, 1, 1);
  float3 rgb;
  if ((x & 1) == (y & 1)) {
    float green = (4 * c + 2 * (h1 + v1) - h2 - v2) / 8;
    float other = (6 * c + 2 * corners - 1.5f * (h2 + v2)) / 8;
    rgb = (y & 1) ? (float3)(other, green, c) : (float3)(c, green, other);
  } else {
    float across = (5 * c + 4 * h1 - corners - h2 + 0.5f * v2) / 8;
    float down = (5 * c + 4 * v1 - corners - v2 + 0.5f * h2) / 8;
    rgb = (y & 1) ? (float3)(down, c, across) : (float3)(across, c, down);
  }
  write_imagef(dst, (int2)(x, y), (float4)(rgb, 1));
}

int code(read_only image2d_t plane, int x, int y) { return read_imageui(plane, edge, (int2)(x, y)).x; }

// Keeps one field, and fills the other along the best edge, within what the nearby frames allow.
kernel void deinterlace(read_only image2d_t before, read_only image2d_t now, read_only image2d_t after,
                        write_only image2d_t dst, int parity) {
  int x = get_global_id(0), y = get_global_id(1);
  if (y % 2 == parity) {
    write_imageui(dst, (int2)(x, y), (uint4)(code(now, x, y)));
    return;
  }
  int guess = 0, best = INT_MAX;
  for (int slope = -2; slope <= 2; slope++) {
    int cost = 0;
    for (int i = -1; i <= 1; i++) cost += abs(code(now, x + i + slope, y - 1) - code(now, x + i - slope, y + 1));
    if (cost < best) {
      best = cost;
      guess = (code(now, x + slope, y - 1) + code(now, x - slope, y + 1)) >> 1;
    }
  }
  int earlier = code(before, x, y), later = code(after, x, y);
  int still = (earlier + later) >> 1, motion = abs(earlier - later);
  write_imageui(dst, (int2)(x, y), (uint4)(clamp(guess, still - motion, still + motion)));
}

kernel void downscale(read_only image2d_t src, write_only image2d_t dst, constant float *taps, int count, int factor) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  if (any(p >= get_image_dim(dst))) return;
  int2 first = p * factor - (count - factor) / 2;
  float4 sum = 0;
  for (int j = 0; j < count; j++) {
    float4 row = 0;
    for (int i = 0; i < count; i++) row += taps[i] * read_imagef(src, edge, first + (int2)(i, j));
    sum += taps[j] * row;
  }
  write_imagef(dst, p, sum);
}

// Float coordinates and a sampler argument, as code ported from shaders has.
kernel void emboss(read_only image2d_t src, write_only image2d_t dst, sampler_t sampler, constant float *matrix) {
  float2 centre = (float2)(get_global_id(0), get_global_id(1)) + 0.5f;
  float4 sum = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++) sum += *matrix++ * read_imagef(src, sampler, centre + (float2)(i, j));
  write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), sum);
}
