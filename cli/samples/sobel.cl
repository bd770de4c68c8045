// Sobel edge detection: the length of each colour channel's gradient. Alpha is kept.

const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void sobel(read_only image2d_t input, write_only image2d_t output, float gain)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
#define TAP(x, y) read_imagef(input, edge, at + (int2)(x, y))

    const float4 across = TAP(1, -1) + 2.0f * TAP(1, 0) + TAP(1, 1)
                        - TAP(-1, -1) - 2.0f * TAP(-1, 0) - TAP(-1, 1);
    const float4 down = TAP(-1, 1) + 2.0f * TAP(0, 1) + TAP(1, 1)
                      - TAP(-1, -1) - 2.0f * TAP(0, -1) - TAP(1, -1);
    const float4 strength = gain * sqrt(across * across + down * down);
    write_imagef(output, at, (float4)(strength.xyz, TAP(0, 0).w));
}
