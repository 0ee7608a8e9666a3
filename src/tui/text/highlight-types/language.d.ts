declare const definition: unknown;
export default definition;
