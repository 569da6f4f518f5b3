/// The quotes that word processors and blogs put in place of straight ones. YAML and Jinja take them for letters.
public enum CurlyQuotes {
    /// The advice for a fault.
    public static let fix = "Replace the curly quotes with straight ones, \" or '"

    private static let double: Set<Unicode.Scalar> = ["“", "”", "„", "‟", "«", "»"]
    private static let all = double.union(["‘", "’", "‚", "‛"])

    /// Whether the text has any curly quotes.
    public static func occur(in text: String) -> Bool { text.unicodeScalars.contains(where: all.contains) }

    /// Whether curly quotes seem to enclose the whole text. An apostrophe or a quotation in a sentence does not count.
    static func surround(_ text: String) -> Bool {
        let scalars = text.unicodeScalars
        guard let first = scalars.first, let last = scalars.last else { return false }
        return all.contains(first) || double.contains(last) && !scalars.dropLast().contains(where: double.contains)
    }

    /// Makes the note about curly quotes. The note leaves out the text, which may be a secret.
    static func note(at place: Place, key: String) -> ConfigFault {
        ConfigFault(
            place: place, key: key, problem: "note: the curly quotes here are read as part of the text",
            fix: "\(fix). If they belong to the text, put straight ones around it")
    }
}
