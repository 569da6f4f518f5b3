import CQREncode
import HubCore

/// A QR code, for the terminal or for the page.
public struct QRCode {
    /// Rows of modules, true for dark, with the quiet zone.
    private let rows: [[Bool]]

    /// Encodes the text, or returns nil if it is too long for a QR code.
    public init?(_ text: String) {
        guard let code = QRcode_encodeString(text, 0, QR_ECLEVEL_L, QR_MODE_8, 1) else { return nil }
        defer { QRcode_free(code) }
        let inside = 0..<Int(code.pointee.width)
        let all = -4..<inside.count + 4
        rows = all.map { y in
            all.map { inside.contains($0) && inside.contains(y) && code.pointee.data[y * inside.count + $0] & 1 == 1 }
        }
    }

    /// A text for each row, with 1 for dark and 0 for light.
    public var json: JSON { .array(rows.map { .string(String($0.map { $0 ? "1" : "0" })) }) }

    /// The code for a terminal, at two rows a line. It is black on white whatever the terminal's own colours.
    public var drawn: String {
        stride(from: 0, to: rows.count, by: 2).map { y in
            let blocks = zip(rows[y], rows[min(y + 1, rows.count - 1)]).map { $0 ? ($1 ? "█" : "▀") : ($1 ? "▄" : " ") }
            return "\u{1B}[30;107m\(blocks.joined())\u{1B}[0m"
        }.joined(separator: "\n")
    }
}
