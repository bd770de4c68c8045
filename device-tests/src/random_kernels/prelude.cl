constant float FIXED[8] = {0.25f, -0.125f, 0.3f, 0.0f, 1.0f, 0.07f, -0.4f, 0.11f};

#define ID_FROM_GROUP(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis) + get_global_offset(axis))
#define INDEX(axis) (get_global_id(axis) - get_global_offset(axis))
#define CELL ((INDEX(2) * get_global_size(1) + INDEX(1)) * get_global_size(0) + INDEX(0))

static uint4 stir(uint4 hash, uint4 bits) { return hash * 31 + bits; }

// Spreads every bit of every lane over the high bits of all four, which even 8-bit outputs keep.
static uint4 scramble(uint4 bits) {
  uint all = bits.x + bits.y * 0x01000193u + bits.z * 0x2C1B3C6Du + bits.w * 0x297A2D39u;
  return (all ^ all >> 15) * (uint4)(0x9E3779B1u, 0x85EBCA6Bu, 0xC2B2AE35u, 0x27D4EB2Fu);
}

// Any bits, as floats from 0 to 1.
static float4 tame(uint4 bits) { return convert_float4(scramble(bits) >> 8) * 0x1p-24f; }

// Helpers that take an image and a sampler, and ask for the ids themselves.
#define HELPER(attribute, name, suffix)                                                          \
  __attribute__((attribute)) static uint4 name##_##suffix(read_only image2d_t image, sampler_t sampler, int reach) { \
    int2 place = (int2)(get_global_id(0), get_global_id(1));                                     \
    return stir(as_uint4(read_image##suffix(image, sampler, place - reach)),                     \
                as_uint4(read_image##suffix(image, sampler, place + (int2)(reach, 1))));         \
  }
#define HELPERS(suffix) HELPER(always_inline, inlined, suffix) HELPER(noinline, called, suffix)

HELPERS(f)
HELPERS(i)
HELPERS(ui)
