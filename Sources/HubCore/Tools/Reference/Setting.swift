/// One key of the configuration, as its plugin reads it.
struct Setting {
    let name: String
    var order = 0
    var help = ""
    /// An example of the key's value, or nil if the key takes no single value.
    var example: String?
    var words: [String] = []
    var fallback: JSON?
    var isRequired = false
    var isList = false
    var isSection = false
    /// Whether the value's shape is the plugin's own business, as with the steps of a script.
    var isFreeForm = false
    var children: [Setting] = []

    mutating func take<Value>(_ format: Format<Value>) { (example, words) = (format.example, format.words) }

    mutating func merge(_ other: Setting) {
        (example, fallback) = (example ?? other.example, fallback ?? other.fallback)
        words = words.isEmpty ? other.words : words
        (isList, isSection, isFreeForm) = (
            isList || other.isList, isSection || other.isSection, isFreeForm || other.isFreeForm
        )
    }
}
