import CLinux
import CYaml

/// libyaml's events for one file. Reading events, not a whole document, lets a limit stop the parser early.
final class YAMLEvents {
    enum Kind {
        case scalar(String, isPlain: Bool)
        case alias(String)
        case listStart, mapStart, collectionEnd, documentStart, fileEnd
    }

    struct Event {
        let kind: Kind
        let place: Place
        var anchor: String?
        var tag: String?
    }

    private static let noBreakSpaceFix = "Replace each no-break space, which comes from copying, with a plain one"
    private static let lineEnd = UInt8(ascii: "\n")

    private let file: String
    private let bytes: UnsafeMutableBufferPointer<UInt8>
    private let parser = UnsafeMutablePointer<yaml_parser_t>.allocate(capacity: 1)

    init(file: String, content: [UInt8]) {
        self.file = file
        bytes = .allocate(capacity: content.count + 1)
        _ = bytes.initialize(from: content + [0])
        yaml_parser_initialize(parser)
        yaml_parser_set_input_string(parser, bytes.baseAddress, content.count)
    }

    deinit {
        yaml_parser_delete(parser)
        parser.deallocate()
        bytes.deallocate()
    }

    /// Limits the number of `%TAG` directives, since libyaml compares each with all before it, and does so before it
    /// gives its first event.
    func checkDirectives() throws(ConfigFault) {
        var rest = UnsafeRawBufferPointer(bytes)
        for _ in 0...Limit.tagDirectives {
            guard let start = rest.baseAddress, let found = memmem(start, rest.count, "%TAG", 4) else { return }
            rest = UnsafeRawBufferPointer(rebasing: rest.dropFirst(UnsafeRawPointer(found) - start + 4))
        }
        throw ConfigFault(
            place: Place(file: file, line: 1), key: "YAML", problem: "over \(Limit.tagDirectives) %TAG directives",
            fix: "Remove them")
    }

    func next() throws(ConfigFault) -> Event {
        var event = yaml_event_t()
        guard yaml_parser_parse(parser, &event) == 1 else { throw syntaxFault }
        defer { yaml_event_delete(&event) }
        let place = Place(file: file, line: event.start_mark.line + 1)
        func made(
            _ kind: Kind, _ anchor: UnsafeMutablePointer<UInt8>? = nil, _ tag: UnsafeMutablePointer<UInt8>? = nil
        ) -> Event {
            Event(
                kind: kind, place: place,
                anchor: anchor.map { String(cString: $0) }, tag: tag.map { String(cString: $0) })
        }
        let data = event.data
        switch event.type {
        case YAML_SCALAR_EVENT:
            let text = String(
                decoding: UnsafeBufferPointer(start: data.scalar.value, count: data.scalar.length), as: UTF8.self)
            let isPlain = data.scalar.style == YAML_PLAIN_SCALAR_STYLE
            // A no-break space looks like indentation or the space after a colon, but YAML takes it for a letter.
            if isPlain, text.utf8.contains(0xA0), text.hasPrefix("\u{A0}") || text.contains(":\u{A0}") {
                throw ConfigFault(
                    place: place, key: "YAML", problem: "this line has a no-break space", fix: Self.noBreakSpaceFix)
            }
            return made(.scalar(text, isPlain: isPlain), data.scalar.anchor, data.scalar.tag)
        case YAML_ALIAS_EVENT: return made(.alias(String(cString: data.alias.anchor)))
        case YAML_SEQUENCE_START_EVENT: return made(.listStart, data.sequence_start.anchor, data.sequence_start.tag)
        case YAML_MAPPING_START_EVENT: return made(.mapStart, data.mapping_start.anchor, data.mapping_start.tag)
        case YAML_SEQUENCE_END_EVENT, YAML_MAPPING_END_EVENT: return made(.collectionEnd)
        case YAML_DOCUMENT_START_EVENT: return made(.documentStart)
        case YAML_STREAM_START_EVENT, YAML_DOCUMENT_END_EVENT: return try next()
        default: return made(.fileEnd)
        }
    }

    private var syntaxFault: ConfigFault {
        let state = parser.pointee
        let problem = state.problem.map { String(cString: $0) } ?? "it cannot be read"
        let isEncoding = state.error == YAML_READER_ERROR
        let index =
            isEncoding ? bytes.prefix(state.problem_offset).count { $0 == Self.lineEnd } : state.problem_mark.line
        let line = text(ofLine: index)
        // A quote that is not closed is noticed on a later line. The context is where it was opened.
        let context = state.context == nil ? "" : text(ofLine: state.context_mark.line)
        let fix =
            if isEncoding {
                "Save the file as UTF-8 text"
            } else if line.hasPrefix("```") {
                "Remove this line, which is Markdown"
            } else if line.contains("\u{A0}") {
                Self.noBreakSpaceFix
            } else if line.contains("\t") {
                "Indent with spaces, not tabs"
            } else if [line, context, text(ofLine: index - 1)].contains(where: CurlyQuotes.occur) {
                "\(CurlyQuotes.fix), and check the indentation and colons on this line and those before"
            } else {
                "Check the indentation, colons and quotes on this line and the one before"
            }
        return ConfigFault(place: Place(file: file, line: index + 1), key: "YAML", problem: problem, fix: fix)
    }

    private func text(ofLine index: Int) -> String {
        var rest = bytes[...]
        for _ in 0..<max(0, index) { rest = rest.drop { $0 != Self.lineEnd }.dropFirst() }
        return String(decoding: rest.prefix { $0 != Self.lineEnd }, as: UTF8.self)
    }
}
