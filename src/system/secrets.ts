const MASK = '[secret]';
/** A shorter key is a placeholder such as `ollama` or `none`, which also occurs in innocent text. */
export const MIN_SECRET_LENGTH = 8;

/** Keys that announce themselves. Repeats are bounded, so that no input makes a scan quadratic or overflows the stack. */
const SHAPES = [
  /(?:sk|xai|pplx)-(?=[\w-]{0,200}[\dA-Z])[\w-]{20,9999}/,
  /[sr]k_(?:live|test)_\w{16,9999}/,
  /(?:gh[pousr]|github_pat|whsec|gsk|hf|npm|shpat|dop_v1)_(?=\w{0,200}?[A-Za-z\d]{20})\w{20,9999}/,
  /(?:glpat|xox[abeprs]|xapp|GOCSPX)-[\w-]{16,9999}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  /(?:AIza|ya29\.|pypi-Ag)[\w-]{30,9999}/,
  /SG\.[\w-]{20,30}\.[\w-]{30,9999}/,
  /eyJ[\w-]{8,500}\.eyJ[\w-]{8,9999}(?:\.[\w-]{0,9999})?/,
];
// `\n` may stand before a key as two characters, in quoted JSON.
const KEY = new RegExp(`(?:\\b|(?<=\\\\n))(?:${SHAPES.map((shape) => shape.source).join('|')})`, 'g');
/** The end marker is optional, since output is often cut short. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:(?:[^-]|-(?!----)){0,20000}-----END [A-Z ]{1,40}-----|(?:(?:\s|\\[nr]){1,20}[A-Za-z\d+/=]{16,9999}){1,400})/g;
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,100}:)(?![$<{])[^\s/]{1,200}(?=@)/g;
const AUTHORIZATION =
  /(Bearer |Authorization["']?: ?["']?(?:Basic|token) )(?=\S{0,60}[\d=])[\w.~+/=-]{12,9999}/gi;
const ASSIGNMENT =
  /((?:passw(?:or)?d|passphrase|secret(?:_key_base)?|token|(?:api|access|secret|private|account)[_-]?key)\\?["']?(?: {0,3}(?::=|[:=]) {0,3}| is | ))(?:(\\?["'])([^\s"'\\]{6,9999})|([^\s"'`\\,;&()<>[\]{}]{6,9999}))/gi;

/** Nearly all text has none of these, and one scan for them costs far less than the rules above. */
const HINT =
  /k[-_]|xai-|pplx-|gh[pousr]_|_pat_|whsec_|hf_|npm_|pat[-_]|dop_|xox|xapp-|GOCSPX|A[KS]IA|AIza|ya29|pypi-|SG\.|eyJ|:\/\/|bearer |authorization|passw|passphrase|secret|token|key/i;

/** Replaces what looks like a credential. It goes by shape and by name, so it cannot find them all. */
export function maskSecrets(text: string): string {
  if (!HINT.test(text)) return text;
  return text
    .replace(PRIVATE_KEY, MASK)
    .replace(KEY, MASK)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(ASSIGNMENT, (whole, name: string, quote = '', quoted?: string, bare?: string) =>
      isSecret(name, quoted ?? bare ?? '', quote !== '') ? `${name}${quote}${MASK}` : whole,
    );
}

/** Tells `PASSWORD=hunter22` from `password: string`, `token = user.token2` and `API_KEY=$KEY`. */
function isSecret(name: string, value: string, quoted: boolean): boolean {
  if (/^(?:[$<[{]|~?\.{0,2}\/\w+\/)/.test(value)) return false;
  if (!quoted && /^[a-z_]+(?:\??\.[a-z_]\w*)+$/i.test(value)) return false;
  const mixed = /\d/.test(value) && /[a-z]/i.test(value);
  if (!/[:=]/.test(name)) return mixed && value.length >= (/^pass/i.test(name) ? 8 : 20);
  return mixed || /^[A-Z_]+=/.test(name) || (quoted && /^pass|^secret/i.test(name));
}
