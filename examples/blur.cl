// A 3 × 3 box blur. blur.ptx is this file after `ptx-lower compile --no-lower`.

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(read_only image2d_t source, write_only image2d_t result) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += read_imagef(source, edge, at + (int2)(x, y));
    write_imagef(result, at, sum * (1.0f / 9));
}
