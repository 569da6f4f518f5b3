extension StringProtocol {
    /// The text without white space at either end.
    public var trimmed: String {
        // The work is done on a String, since code that is generic over text is many times slower.
        let text = String(self)
        if let first = text.utf8.first, let last = text.utf8.last, (33..<127).contains(first), (33..<127).contains(last)
        {
            return text
        }
        guard let first = text.firstIndex(where: { !$0.isWhitespace }),
            let last = text.lastIndex(where: { !$0.isWhitespace })
        else { return "" }
        return String(text[first...last])
    }

    /// The text on one line and with control characters replaced, so that outside text cannot forge a log line or steer
    /// a terminal.
    public var printable: String { replacingControls { $0.properties.isWhitespace ? " " : "?" } }

    /// Like ``printable``, but it keeps line breaks and tabs, as a state needs.
    public var printableLines: String { replacingControls { "\n\r\t".unicodeScalars.contains($0) ? $0 : "?" } }

    private func replacingControls(with replacement: (Unicode.Scalar) -> Unicode.Scalar) -> String {
        let text = String(self)
        if text.isPrintableASCII { return text }
        let scalars = text.unicodeScalars.map { $0.properties.generalCategory == .control ? replacement($0) : $0 }
        return String(String.UnicodeScalarView(scalars))
    }

    /// Returns the text cut to `length` characters, with `...` for the rest.
    public func abridged(to length: Int) -> String {
        if case let text = String(self), text.utf8.count <= length { return text }
        // One character can be any number of code points, so those are cut too.
        let kept = String(String.UnicodeScalarView(unicodeScalars.prefix(10 * length))).prefix(length)
        return kept.utf8.count < utf8.count ? "\(kept)..." : String(self)
    }

    /// The candidate that the fewest typing slips would turn into this word, if any is near enough to be meant.
    public func nearest(of candidates: some Sequence<String>) -> String? {
        let typed = Array(abridged(to: 100).lowercased().utf8.prefix(100))
        func mostSlips(_ word: String) -> Int { Swift.max(2, word.utf8.count / 3) }
        // Each letter too many or too few is a slip, which rules out a very long word without comparing it.
        let scored = candidates.filter { abs($0.utf8.count - typed.count) <= mostSlips($0) }
            .map { (word: $0, slips: editDistance(typed, Array($0.utf8), upTo: mostSlips($0))) }
        let best = scored.min { ($0.slips, $0.word) < ($1.slips, $1.word) }
        return best.flatMap { $0.slips <= mostSlips($0.word) ? $0.word : nil }
    }
}

/// A distance above `most` is not worked out to the end.
private func editDistance(_ a: [UInt8], _ b: [UInt8], upTo most: Int) -> Int {
    var row = Array(0...b.count)
    for (i, letter) in a.enumerated() {
        var diagonal = exchange(&row[0], with: i + 1)
        for j in b.indices {
            let slips = min(row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1))
            diagonal = exchange(&row[j + 1], with: slips)
        }
        if row.allSatisfy({ $0 > most }) { return .max }
    }
    return row[b.count]
}

extension String {
    /// The id that Home Assistant would make of this name. Nil if the name has letters that are not Latin.
    public var slug: String? {
        var plain: [UInt8] = []
        for scalar in lowercased().unicodeScalars
        where scalar.isASCII || scalar.properties.generalCategory != .nonspacingMark {
            if scalar.isASCII {
                plain.append(UInt8(scalar.value))
                continue
            }
            guard scalar.properties.isAlphabetic else {
                // Any kind of digit counts as a digit, such as the 2 of CO₂.
                plain +=
                    (scalar.properties.numericType == .digit
                    ? scalar.properties.numericValue.map { "\(Int($0))" } ?? "" : String(scalar)).utf8
                continue
            }
            // The plain letter is the fourth word of the Unicode name, as in LATIN SMALL LETTER U WITH DIAERESIS.
            let words = (scalar == "ß" ? "LATIN SMALL LETTER SS" : scalar.properties.name ?? "").split(separator: " ")
            guard words.first == "LATIN", words.count > 3, words[3].count <= 2 else { return nil }
            plain += words[3].lowercased().utf8
        }
        return String(
            decoding: plain.split { !(48...57).contains($0) && !(97...122).contains($0) }.joined(separator: "_".utf8)
                .map(\.self),
            as: UTF8.self)
    }
}

extension [String] {
    /// The fields as a line of CSV, in which nothing can run as a formula.
    public var csvLine: String {
        map { field in
            var text = field.printable
            let isNumber = text.utf8.dropFirst().allSatisfy("0123456789.".utf8.contains) && Double(text) != nil
            if !isNumber, text.trimmed.utf8.first.map("=+-@".utf8.contains) == true { text = "'" + text }
            let needsQuotes = text.utf8.contains(where: ",;\"".utf8.contains)
            return needsQuotes ? "\"\(text.unicodeScalars.map { $0 == "\"" ? "\"\"" : String($0) }.joined())\"" : text
        }.joined(separator: ",")
    }
}
