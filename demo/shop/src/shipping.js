export function shipping(cartTotal) {
  return cartTotal > 50 ? 0 : 5;
}
