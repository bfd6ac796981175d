// Draws the README's table of speeds as bars, so that the two cannot disagree.

const [WIDTH, ROW, LEFT, TOP] = [760, 30, 390, 36];

/** @param {string} text */
const plain = (text) => text.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/**
 * @param {string} readme
 * @returns {string} an SVG image
 */
export function chart(readme) {
  const rows = [...readme.matchAll(/^\| (.+?) \| .+? \| (.+?) \| ([\d.]+) times \|\r?$/gm)];
  if (rows.length === 0) throw new Error('the README has no table of speeds');
  const unit = (WIDTH - LEFT - 60) / Math.max(...rows.map((row) => Number(row[3])));
  const bars = rows.flatMap(([, work, peer, times], place) => {
    const [y, length] = [TOP + place * ROW, Math.round(Number(times) * unit)];
    return [
      `<text x="${LEFT - 10}" y="${y + 15}" text-anchor="end">${plain(`${work.split(',')[0]}, against ${peer}`)}</text>`,
      `<rect x="${LEFT}" y="${y}" width="${length}" height="20" fill="#2f6fb3"/>`,
      `<text x="${LEFT + length + 6}" y="${y + 15}">${times}×</text>`,
    ];
  });
  const [height, level] = [TOP + rows.length * ROW + 6, Math.round(LEFT + unit)];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="${LEFT}" y="20" font-weight="bold">Times faster; the line is the peer</text>`,
    ...bars,
    `<line x1="${level}" x2="${level}" y1="${TOP - 6}" y2="${height - 10}" stroke="#d9822b" stroke-width="2"/>`,
    '</svg>\n',
  ].join('\n');
}
