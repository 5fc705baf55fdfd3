export function sum(cents) {
  return cents.reduce((total, each) => total + each, 0);
}
