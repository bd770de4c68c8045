// Ordered dithering to a few levels per channel, in place on one read_write image.

// The 8 x 8 Bayer matrix: the bits of x ^ y and y, interleaved and reversed.
static float threshold(int2 at)
{
    int rank = 0;
    for (int bit = 0; bit < 3; bit++)
        rank = rank << 2 | ((at.x ^ at.y) >> bit & 1) << 1 | (at.y >> bit & 1);
    return (rank + 0.5f) / 64.0f;
}

kernel void dither(read_write image2d_t picture, int levels)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 colour = read_imagef(picture, at);

    const float steps = max(levels - 1, 1);
    const float3 stepped = floor(colour.xyz * steps + threshold(at)) / steps;
    write_imagef(picture, at, (float4)(stepped, colour.w));
}
