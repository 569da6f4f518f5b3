import CYaml

extension YAMLNode {
    /// The node as the text of a YAML file. A secret is written as its name.
    package var written: String {
        var document = yaml_document_t()
        var emitter = yaml_emitter_t()
        var output: [UInt8] = []
        yaml_document_initialize(&document, nil, nil, nil, 1, 1)
        _ = add(to: &document)
        yaml_emitter_initialize(&emitter)
        defer { yaml_emitter_delete(&emitter) }
        yaml_emitter_set_unicode(&emitter, 1)
        yaml_emitter_set_width(&emitter, -1)
        withUnsafeMutablePointer(to: &output) { output in
            let collect: @convention(c) (UnsafeMutableRawPointer?, UnsafeMutablePointer<UInt8>?, Int) -> Int32 = {
                output, bytes, count in
                output?.assumingMemoryBound(to: [UInt8].self).pointee += UnsafeBufferPointer(start: bytes, count: count)
                return 1
            }
            yaml_emitter_set_output(&emitter, collect, output)
            yaml_emitter_dump(&emitter, &document)
        }
        return String(decoding: output, as: UTF8.self)
    }

    private func add(to document: inout yaml_document_t) -> Int32 {
        func scalar(_ text: String, tag: String = "tag:yaml.org,2002:str", isQuoted: Bool = false) -> Int32 {
            let style =
                text.contains("\n")
                ? YAML_LITERAL_SCALAR_STYLE
                : isQuoted || text.isEmpty ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE
            return yaml_document_add_scalar(&document, tag, text, Int32(text.utf8.count), style)
        }
        switch (reference, content) {
        case (.secret(let name)?, _): return scalar(name, tag: "!secret")
        case (.input(let name)?, _): return scalar(name, tag: "!input")
        case (.include(let path)?, _): return scalar(path, tag: "!include")
        case (.includeFolder(let path)?, _):
            return scalar(path, tag: entries.isEmpty ? "!include_dir_merge_list" : "!include_dir_merge_named")
        case (nil, .empty), (nil, .broken): return scalar("null")
        case (nil, .scalar(let text)): return scalar(text, isQuoted: isQuoted || text == "null" || text == "~")
        case (nil, .list(let items)):
            let list = yaml_document_add_sequence(&document, nil, YAML_BLOCK_SEQUENCE_STYLE)
            for item in items.map({ $0.add(to: &document) }) {
                yaml_document_append_sequence_item(&document, list, item)
            }
            return list
        case (nil, .map(let entries)):
            let map = yaml_document_add_mapping(&document, nil, YAML_BLOCK_MAPPING_STYLE)
            for entry in entries {
                let key = scalar(entry.key)
                let value = entry.value.add(to: &document)
                yaml_document_append_mapping_pair(&document, map, key, value)
            }
            return map
        }
    }
}
