// Draws a test card: a chequered sky, a ringed sun, a colour wheel and a grey ramp.

static float3 hue(float turn)
{
    return 0.5f + 0.5f * cospi(2.0f * (turn - (float3)(0.0f, 1.0f, 2.0f) / 3.0f));
}

// `p` runs from 0 to 1 both ways, and `aspect` keeps circles round.
static float3 scene(float2 p, float aspect)
{
    if (p.y > 0.875f)
        return p.x;

    const float2 wheel = (p - (float2)(0.36f, 0.46f)) * (float2)(aspect, 1.0f);
    if (length(wheel) < 0.3f)
        return mix((float3)1.0f, hue(0.5f * atan2pi(wheel.y, wheel.x)), length(wheel) / 0.3f);
    if (length(wheel) < 0.32f)
        return 0.05f;

    const float sun = length((p - (float2)(0.8f, 0.24f)) * (float2)(aspect, 1.0f));
    if (sun < 0.16f)
        return (int)(sun * 37.5f) % 2 ? (float3)(0.85f, 0.2f, 0.1f) : (float3)(1.0f, 0.85f, 0.2f);

    const int2 square = convert_int2(p * 8.0f);
    const float3 sky = mix((float3)(0.1f, 0.3f, 0.7f), (float3)(0.55f, 0.85f, 0.9f), p.y);
    return (square.x + square.y) % 2 ? 0.45f * sky : sky;
}

kernel void card(write_only image2d_t output)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 size = convert_float2(get_image_dim(output));

    // Sixteen samples a pixel smooth the edges.
    float3 sum = 0.0f;
    for (int i = 0; i < 16; i++) {
        const float2 within = ((float2)(i % 4, i / 4) + 0.5f) / 4.0f;
        sum += scene((convert_float2(at) + within) / size, size.x / size.y);
    }
    write_imagef(output, at, (float4)(sum / 16.0f, 1.0f));
}
