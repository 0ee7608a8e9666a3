import { execa } from 'execa';
import { UserError } from '../../system/errors.ts';
import { isOnPath } from '../../system/program.ts';
import { imageTypeOf, MAX_IMAGE_FILE_BYTES } from '../../tools/images/format.ts';

const TIMEOUT_MS = 10_000;
const POWERSHELL =
  '$image = Get-Clipboard -Format Image; $png = New-Object IO.MemoryStream; ' +
  '$image.Save($png, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($png.ToArray())';

/** A program that prints the clipboard's image. */
interface ClipboardReader {
  command: string;
  args: string[];
  decode?(output: string): Buffer;
}

function readersFor(env: NodeJS.ProcessEnv): ClipboardReader[] {
  const readers: (ClipboardReader | false | '' | undefined)[] = [
    process.platform === 'darwin' && {
      command: 'osascript',
      args: ['-e', 'the clipboard as «class PNGf»'],
      decode: (output) => Buffer.from(output.replace('«data PNGf', ''), 'hex'),
    },
    env.WSL_DISTRO_NAME && {
      command: 'powershell.exe',
      args: ['-NoProfile', '-Command', POWERSHELL],
      decode: (output) => Buffer.from(output, 'base64'),
    },
    env.WAYLAND_DISPLAY && { command: 'wl-paste', args: ['--no-newline', '--type', 'image'] },
    env.DISPLAY && { command: 'xclip', args: ['-selection', 'clipboard', '-target', 'image/png', '-out'] },
  ];
  return readers.flatMap((reader) => reader || []);
}

/** A terminal pastes only text, so the desktop is asked. */
export async function readClipboardImage(env: NodeJS.ProcessEnv): Promise<Buffer> {
  const readers = readersFor(env);
  if (readers.length === 0)
    throw new UserError('There is no clipboard here. Paste the path of an image file.');
  let isInstalled = false;
  for (const { command, args, decode } of readers) {
    if (!(await isOnPath(command, env))) continue;
    isInstalled = true;
    const { stdout, failed, isMaxBuffer, timedOut } = await execa(command, args, {
      env,
      stdin: 'ignore',
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: MAX_IMAGE_FILE_BYTES,
      timeout: TIMEOUT_MS,
      reject: false,
    });
    if (isMaxBuffer) throw new UserError('The clipboard’s image is too large. Copy a smaller one.');
    if (timedOut) throw new UserError(`${command} did not answer. Paste the path of an image file.`);
    if (failed) continue;
    const bytes = decode?.(Buffer.from(stdout).toString()) ?? Buffer.from(stdout);
    if (imageTypeOf(bytes)) return bytes;
  }
  throw new UserError(
    isInstalled
      ? 'The clipboard holds no image. For text, use your terminal’s paste key.'
      : `To paste an image, install ${readers.map(({ command }) => command).join(' or ')}.`,
  );
}
