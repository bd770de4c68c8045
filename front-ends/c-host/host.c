// Launches a lowered kernel with the CUDA driver alone, as docs/abi.md describes.
//
//   host LOWERED.ptx MANIFEST.json KERNEL WIDTH HEIGHT [FLOAT...] <input.rgba >output.rgba
//
// Pixels are raw RGBA, one byte a channel. The kernel's read-only images get the input, its
// write-only ones the output, and its other arguments the floats. The PTX must be generic.

#include <cuda.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "json.h"

enum { MAX_PARAMETERS = 128, TEXEL_BYTES = 4, BLOCK_SIDE = 16 };

typedef struct {
  uint32_t width, height, order, channel_type, depth, layers, levels, pitch;
  uint64_t base, fetch, linear_border, linear_edge;
  uint64_t normalized_border, normalized_edge, normalized_repeat, normalized_mirror;
  uint64_t surfaces[16]; // Only CUDA arrays have these.
} Record;

typedef struct {
  Record record;
  CUdeviceptr address; // Of the record's copy on the device.
} Image;

static void require(bool holds, const char *problem) {
  if (holds) return;
  fprintf(stderr, "host: %s\n", problem);
  exit(1);
}

static void check(CUresult result) {
  const char *text = "unknown CUDA error";
  if (result != CUDA_SUCCESS) cuGetErrorString(result, &text);
  require(result == CUDA_SUCCESS, text);
}

static char *read_text(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file && !fseek(file, 0, SEEK_END), "cannot open the PTX or the manifest");
  size_t size = ftell(file);
  char *text = calloc(size + 1, 1);
  rewind(file);
  require(text && fread(text, 1, size, file) == size, "cannot read the PTX or the manifest");
  fclose(file);
  return text;
}

static uint64_t texture(const Record *record, CUfilter_mode filter, CUaddress_mode address, unsigned flags) {
  CUDA_RESOURCE_DESC resource = {
      .resType = CU_RESOURCE_TYPE_PITCH2D,
      .res.pitch2D = {record->base, CU_AD_FORMAT_UNSIGNED_INT8, 4, record->width, record->height, record->pitch}};
  CUDA_TEXTURE_DESC sampling = {
      .addressMode = {address, address, CU_TR_ADDRESS_MODE_CLAMP}, .filterMode = filter, .flags = flags};
  CUtexObject object;
  check(cuTexObjectCreate(&object, &resource, &sampling, NULL));
  return object;
}

// A pitched CL_RGBA, CL_UNORM_INT8 image with every texture object that a kernel could read.
static Image create_image(uint32_t width, uint32_t height) {
  Record r = {.width = width, .height = height, .order = 0x10B5, .channel_type = 0x10D2,
              .depth = 1, .layers = 1, .levels = 1, .pitch = (width * TEXEL_BYTES + 31) / 32 * 32};
  CUdeviceptr texels, address;
  check(cuMemAlloc(&texels, (size_t)r.pitch * height + 511));
  r.base = (texels + 511) / 512 * 512;

  const CUfilter_mode linear = CU_TR_FILTER_MODE_LINEAR;
  const unsigned normalized = CU_TRSF_NORMALIZED_COORDINATES;
  r.fetch = texture(&r, CU_TR_FILTER_MODE_POINT, CU_TR_ADDRESS_MODE_CLAMP, 0);
  r.linear_border = texture(&r, linear, CU_TR_ADDRESS_MODE_BORDER, 0);
  r.linear_edge = texture(&r, linear, CU_TR_ADDRESS_MODE_CLAMP, 0);
  r.normalized_border = texture(&r, linear, CU_TR_ADDRESS_MODE_BORDER, normalized);
  r.normalized_edge = texture(&r, linear, CU_TR_ADDRESS_MODE_CLAMP, normalized);
  r.normalized_repeat = texture(&r, linear, CU_TR_ADDRESS_MODE_WRAP, normalized);
  r.normalized_mirror = texture(&r, linear, CU_TR_ADDRESS_MODE_MIRROR, normalized);

  check(cuMemAlloc(&address, sizeof r));
  check(cuMemcpyHtoD(address, &r, sizeof r));
  return (Image){r, address};
}

static uint64_t record_field(const Record *record, const char *name) {
#define FIELD(field) if (json_is(name, #field)) return record->field;
  FIELD(width) FIELD(height) FIELD(order) FIELD(channel_type) FIELD(depth) FIELD(layers)
  FIELD(levels) FIELD(pitch) FIELD(base) FIELD(fetch) FIELD(linear_border) FIELD(linear_edge)
  FIELD(normalized_border) FIELD(normalized_edge) FIELD(normalized_repeat) FIELD(normalized_mirror)
  return 0; // A surface.
}

// The value of a parameter that the pass added, in a two-dimensional launch with no offset.
static uint64_t hidden_value(const char *hidden, const Image *images[], const uint32_t size[2]) {
  const char *value = json_get(hidden, "value"), *axis = json_get(hidden, "axis");
  if (json_is(value, "global_size")) return json_is(axis, "z") ? 1 : size[json_is(axis, "y")];
  if (json_is(value, "dimensions")) return 2;
  if (json_is(value, "record")) {
    size_t argument = json_count(hidden, "argument");
    require(argument < MAX_PARAMETERS && images[argument], "a record field belongs to no image");
    return record_field(&images[argument]->record, json_get(hidden, "field"));
  }
  require(json_is(value, "global_offset") || json_is(value, "zero"), "unknown hidden parameter");
  return 0;
}

static void launch(CUmodule module, const char *kernel, const Image *input, const Image *output, char **floats) {
  // The driver reads as many bytes as each parameter has, and they are little-endian.
  uint64_t values[MAX_PARAMETERS] = {0};
  void *parameters[MAX_PARAMETERS];
  const Image *images[MAX_PARAMETERS] = {0};
  const uint32_t size[2] = {output->record.width, output->record.height};
  size_t count = 0;
  for (size_t i = 0; i < MAX_PARAMETERS; i++) parameters[i] = &values[i];

  for (const char *it = json_first(json_get(kernel, "arguments")); it; it = json_next(it), count++) {
    require(count < MAX_PARAMETERS, "too many parameters");
    if (json_is(json_get(it, "image"), "image2d")) {
      images[count] = json_is(json_get(it, "access"), "read_only") ? input : output;
      values[count] = images[count]->address;
    } else {
      bool is_word = json_is(json_get(it, "kind"), "value") && json_count(it, "bytes") == 4;
      require(is_word && *floats, "an argument is neither a 2D image nor one of the given floats");
      memcpy(&values[count], &(float){strtof(*floats++, NULL)}, sizeof(float));
    }
  }
  for (const char *it = json_first(json_get(kernel, "hidden")); it; it = json_next(it), count++) {
    require(count < MAX_PARAMETERS, "too many parameters");
    values[count] = hidden_value(it, images, size);
  }

  // Blocks may overhang the range, unless the kernel can see its work-groups.
  bool exact = json_is(json_get(json_get(kernel, "shape"), "threads"), "groups");
  unsigned block[2] = {BLOCK_SIDE, BLOCK_SIDE}, grid[2];
  for (int axis = 0; axis < 2; axis++) {
    while (exact && size[axis] % block[axis]) block[axis]--;
    grid[axis] = (size[axis] + block[axis] - 1) / block[axis];
  }

  char symbol[1024];
  const char *quoted = json_get(kernel, "symbol");
  require(quoted && sscanf(quoted, "\"%1023[^\"]", symbol) == 1, "the kernel has no symbol");
  CUfunction function;
  check(cuModuleGetFunction(&function, module, symbol));
  check(cuLaunchKernel(function, grid[0], grid[1], 1, block[0], block[1], 1, 0, NULL, parameters, NULL));
}

int main(int argc, char **argv) {
  require(argc >= 6, "usage: host LOWERED.ptx MANIFEST.json KERNEL WIDTH HEIGHT [FLOAT...]");
  const char *manifest = read_text(argv[2]);
  require(json_count(manifest, "version") == 1, "the manifest is not of version 1");
  const char *kernel = json_first(json_get(manifest, "kernels"));
  while (kernel && !json_is(json_get(kernel, "name"), argv[3])) kernel = json_next(kernel);
  require(kernel, "the manifest has no such kernel");
  require(!json_first(json_get(kernel, "assumptions")), "the kernel is specialised");
  require(!json_get(kernel, "required_group_size"), "the kernel requires a work-group size");

  long width = atol(argv[4]), height = atol(argv[5]);
  require(0 < width && width <= 32768 && 0 < height && height <= 32768, "sizes are from 1 to 32768");
  size_t row = width * TEXEL_BYTES, rows = height;
  char *pixels = malloc(row * rows);
  require(pixels && fread(pixels, row, rows, stdin) == rows, "the input is too short");

  CUdevice device;
  CUcontext context;
  CUmodule module;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&module, read_text(argv[1])));

  Image input = create_image(width, height), output = create_image(width, height);
  check(cuMemcpy2D(&(CUDA_MEMCPY2D){
      .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = pixels, .srcPitch = row,
      .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = input.record.base, .dstPitch = input.record.pitch,
      .WidthInBytes = row, .Height = rows}));
  launch(module, kernel, &input, &output, argv + 6);
  check(cuMemcpy2D(&(CUDA_MEMCPY2D){
      .srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = output.record.base, .srcPitch = output.record.pitch,
      .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = pixels, .dstPitch = row,
      .WidthInBytes = row, .Height = rows}));
  require(fwrite(pixels, row, rows, stdout) == rows && !fflush(stdout), "cannot write the output");
}
