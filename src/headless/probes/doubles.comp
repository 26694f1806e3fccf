layout(local_size_x = 64) in;
layout(std430, binding = 0) restrict readonly buffer Inputs { double inputs[]; };
layout(std430, binding = 1) restrict buffer Results { double results[]; };

void main() {
  uint own = gl_LocalInvocationID.x;
  precise double a = inputs[3u * own], b = inputs[3u * own + 1u], c = inputs[3u * own + 2u];
  precise double sum = a + b, product = a * b, both = product - a, quotient = a / b, root = sqrt(a);
  precise double down = floor(c), up = ceil(c), nearest = roundEven(c);
  results[7u * own] = quotient;
  results[7u * own + 1u] = root;
  results[7u * own + 2u] = sum;
  results[7u * own + 3u] = both;
  results[7u * own + 4u] = down;
  results[7u * own + 5u] = up;
  results[7u * own + 6u] = nearest;
}
