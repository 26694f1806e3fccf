layout(local_size_x = 64) in;
layout(std430, binding = 0) restrict readonly buffer Inputs { double inputs[]; };
layout(std430, binding = 1) restrict buffer Results { double results[]; };

void main() {
  uint own = gl_LocalInvocationID.x;
  precise double a = inputs[2u * own], b = inputs[2u * own + 1u];
  precise double sum = a + b, product = a * b, both = product - a, quotient = a / b, root = sqrt(a);
  results[4u * own] = sum;
  results[4u * own + 1u] = both;
  results[4u * own + 2u] = quotient;
  results[4u * own + 3u] = root;
}
