// The baselines of hardware.js in CUDA: a copy on the device, and the same loop for a matrix product.
#include <cstdio>

__global__ void product(const float *a, const float *b, float *c, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[y * n + i] * b[i * n + x];
  c[y * n + x] = sum;
}

template <typename Work> float milliseconds(int runs, Work work) {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  work();
  cudaEventRecord(start);
  for (int run = 0; run < runs; run++) work();
  cudaEventRecord(end), cudaEventSynchronize(end);
  float total;
  cudaEventElapsedTime(&total, start, end);
  return total / runs;
}

int main() {
  const int n = 4096;
  const size_t bytes = size_t(1) << 28;
  float *a, *b, *c;
  cudaMalloc(&a, bytes), cudaMalloc(&b, bytes), cudaMalloc(&c, bytes);
  cudaMemset(a, 0, bytes), cudaMemset(b, 0, bytes);
  float copy = milliseconds(50, [&] { cudaMemcpy(c, a, bytes, cudaMemcpyDeviceToDevice); });
  float multiply = milliseconds(5, [&] { product<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(a, b, c, n); });
  printf("{\"copyGBs\": %f, \"productMs\": %f}\n", 2 * bytes / copy / 1e6, multiply);
  return cudaGetLastError() != cudaSuccess;
}
