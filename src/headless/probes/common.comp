// Each invocation sets a bit of its result for each thing that goes wrong. `probe.rs` has the inputs.
// The code is shaped as that of kernels is, since a driver's faults depend on the shape.
layout(local_size_x = 8) in;
layout(std430, binding = 0) restrict readonly buffer Inputs { float inputs[]; };
layout(std430, binding = 1) restrict buffer Results { int results[]; };

float local_array[16];

bool is_nan(float number) {
  return (floatBitsToInt(number) & 0x7fffffff) > 0x7f800000;
}

void main() {
  int own = int(gl_LocalInvocationID.x), wrong = 0;
  precise float zero = inputs[0], one = inputs[1], huge = inputs[16], infinity = inputs[17], nan = inputs[18];

  // A loop with a constant bound would be unrolled, which takes longer to compile.
  int sixteen = int(inputs[15]) + 1;

  precise float product = 0.0 * infinity, zero_over = 0.0 / zero, over_zero = one / 0.0;
  if (!is_nan(product) || !is_nan(zero_over) || floatBitsToInt(over_zero) != 0x7f800000) wrong |= FOLDS_ZEROS;

  precise float sum = one + huge, rest = sum - huge, raised = one + 1e8, lowered = raised - 1e8;
  if (floatBitsToInt(rest) != 0 || floatBitsToInt(lowered) != 0) wrong |= IGNORES_PRECISE;

  precise float quotient = huge / inputs[19];
  if (!(quotient > 1.0)) wrong |= LOSES_LARGE_DIVISORS;

  precise float written = uintBitsToFloat(0x7fc00000u) + one, least = mix(nan, one, one < nan);
  precise bool is_less = nan < one, is_no_more = one <= nan;
  int answers = (!is_less ? 1 : 0) + (!is_no_more ? 1 : 0);
  if (!is_nan(written)) wrong |= LOSES_NAN;
  if (!is_nan(least) || answers != 2) wrong |= IGNORES_PRECISE;

  // The inputs start with 0 to 15. Each invocation stops at 9 or at its own first, after another number of turns.
  int at = 2 * own;
  precise float last = 0.0;
  for (;;) {
    precise float value = inputs[at & 15];
    precise bool is_found = 9.0 <= value;
    if (is_found) {
      last = value;
      break;
    }
    at = at + 1;
  }
  if (last != float(max(2 * own, 9))) wrong |= LEAKS_LOOP_VALUES;

  for (int index = 0; index < sixteen; index++) local_array[index] = zero;
  local_array[2 * own] = one;
  float found = 0.0;
  for (int index = 0; index < sixteen; index++) found += local_array[index] * float(index + 1);
  if (found != float(2 * own + 1)) wrong |= MIXES_LOCAL_ARRAYS;

  // Each invocation has 16 samples: two numbers, their quotient, that of the first and 41, and the root of the first.
  for (int index = 0; index < sixteen; index++) {
    int first = 21 + 5 * (16 * own + index);
    precise float a = inputs[first], by_number = a / inputs[first + 1], by_constant = a / 41.0, root = sqrt(a);
    if (by_number != inputs[first + 2] || by_constant != inputs[first + 3] || root != inputs[first + 4]) {
      wrong |= APPROXIMATES_DIVISION;
    }
  }

  // This spends the budget, so no other loop may follow it.
  int turns = own == 0 ? int(inputs[20]) : 0, count = 0;
  while (count < turns) count++;
  if (count != turns) wrong |= CUTS_LOOPS;

  results[own] = wrong;
}
