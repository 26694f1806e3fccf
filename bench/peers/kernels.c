// Times one function of kernels.ispc on every core. Like a kernel call, each run returns fresh memory.
#include <malloc.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void Kernel(int lo, int hi, float *a, float *b, float *out);
Kernel matmul, mandelbrot, blur, nbody, black_scholes, saxpy, heat, raymarch;

static const struct { const char *name; Kernel *kernel; int rows, floats, steps; } JOBS[] = {
    {"matmul", matmul, 512, 512 * 512, 1},
    {"mandelbrot", mandelbrot, 1024, 1024 * 1024, 1},
    {"blur", blur, 2048, 2048 * 2048, 1},
    {"nbody", nbody, 8192, 3 * 8192, 1},
    {"black-scholes", black_scholes, 1 << 21, 1 << 21, 1},
    {"saxpy", saxpy, 1 << 22, 1 << 22, 1},
    {"heat-100-steps", heat, 512, 512 * 512, 100},
    {"raymarch-720p", raymarch, 720, 1280 * 720, 1},
};
enum { INPUT = 1 << 22, RUNS = 21, CHUNKS = 16 };

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

int main(int argc, char **argv) {
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
  float *a = malloc(INPUT * sizeof *a), *b = malloc(INPUT * sizeof *b);
  for (int i = 0; i < INPUT; i++) a[i] = drand48(), b[i] = drand48();
  for (size_t j = 0; argc > 1 && j < sizeof JOBS / sizeof *JOBS; j++) {
    if (strcmp(argv[1], JOBS[j].name)) continue;
    double ms[RUNS];
    for (int run = 0; run < RUNS; run++) {
      double start = omp_get_wtime();
      float *out[2] = {calloc(JOBS[j].floats, 4), calloc(JOBS[j].floats, 4)};
      int chunk = JOBS[j].rows / CHUNKS;
      for (int step = 0; step < JOBS[j].steps; step++) {
#pragma omp parallel for schedule(dynamic)
        for (int c = 0; c < CHUNKS; c++) JOBS[j].kernel(c * chunk, (c + 1) * chunk, step ? out[~step & 1] : a, b, out[step & 1]);
      }
      ms[run] = 1000 * (omp_get_wtime() - start);
      free(out[0]), free(out[1]);
    }
    qsort(ms, RUNS, sizeof *ms, ascending);
    printf("median_ms %g\n", ms[RUNS / 2]);
    return 0;
  }
  puts("no ISPC version of this workload");
  return 1;
}
