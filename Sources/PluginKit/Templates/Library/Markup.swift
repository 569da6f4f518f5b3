import HubCore

extension Library {
    static let markupFilters: [String: Function] = [
        "striptags": Function("value") { call in
            let pieces = call.value.text.pieces(between: "<")
            let plain =
                (pieces.first ?? "")
                + pieces.dropFirst().map { piece in
                    piece.firstIndex(of: ">").map { String(piece[$0...].dropFirst()) } ?? "<\(piece)"
                }.joined()
            let entities = [
                ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&nbsp;", "\u{A0}"), ("&amp;", "&"),
            ]
            return .string(
                entities.reduce(plain.split(whereSeparator: \.isWhitespace).joined(separator: " ")) {
                    $0.pieces(between: $1.0).joined(separator: $1.1)
                })
        },
        "urlencode": Function("value") { call in
            guard let pairs = call.value.pairs else {
                return .string(call.value.text.pieces(between: "/").map(\.percentEncoded).joined(separator: "/"))
            }
            return .string(
                pairs.map {
                    "\($0.key.text.percentEncoded)=\($0.value.text.percentEncoded)".pieces(between: "%20").joined(
                        separator: "+")
                }.joined(separator: "&"))
        },
        "wordcount": Function("value") {
            .int($0.value.text.split { !$0.isLetter && !$0.isNumber && $0 != "_" }.count)
        },
    ]
}

extension String {
    /// The text, encoded as one value in an address or a form.
    public var percentEncoded: String {
        utf8.map { byte in
            let isPlain = byte.isDigit || (97...122).contains(byte | 32) || "-._~".utf8.contains(byte)
            return isPlain ? String(Unicode.Scalar(byte)) : printed("%%%02X", UInt32(byte))
        }.joined()
    }
}
