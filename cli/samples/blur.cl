// Gaussian blur over a window of 2 * radius + 1 texels each way.

const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(read_only image2d_t input, write_only image2d_t output, int radius, float sigma)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float falloff = -0.5f / (sigma * sigma);

    float4 sum = 0.0f;
    float total = 0.0f;
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
            const float weight = exp(falloff * (x * x + y * y));
            sum += weight * read_imagef(input, edge, at + (int2)(x, y));
            total += weight;
        }
    }
    write_imagef(output, at, sum / total);
}
