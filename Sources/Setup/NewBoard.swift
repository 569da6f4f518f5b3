import FoundationEssentials
import HubCore
import Services

/// A ratgdo or a Konnected that runs ESPHome, as the relay of `hubd init`.
struct NewBoard {
    /// With `esphome` the board itself tells which of the two drivers it needs.
    static let kinds = ["esphome", "ratgdo_esphome", "konnected"]

    let driver: String
    private let board: DeviceFinder.Found
    private let key: String?

    var warnsByItself: Bool { driver == "konnected" }
    var relay: String { "\(driver): {node: \(board.label)}" }
    var section: String { "esphome:\n\(board.line)" }
    var secrets: [(String, String)] { key.map { [("\(board.label)_key", $0)] } ?? [] }

    /// Returns the garage doors' boards on the network.
    static func find(with plugins: [any Plugin.Type]) -> [DeviceFinder.Found] {
        (plugins.extensions() as [DeviceFinder]).flatMap { $0.find() }.filter { $0.driver != nil }
    }

    /// People copy the key out of the board's YAML, with its quotes.
    private static var key: Format<String> {
        Format(example: "", placeholder: "") { text throws(BadValue) in
            let key = String(text.trimmed.filter { $0 != "\"" && $0 != "'" })
            guard key == "none" || Data(base64Encoded: key)?.count == 32 else {
                throw BadValue("is no key of ESPHome's", fix: "Copy its 44 characters alone, with the = at the end")
            }
            return key
        }.secret
    }

    init(_ answer: DeviceQuestion.Answer, among found: [DeviceFinder.Found], _ interview: Interview) throws {
        let name = answer.name.lowercased()
        let seen = found.first { [$0.name.lowercased(), $0.address.host.lowercased()].contains(name) }
        // The makers' own names begin so. The driver checks the board again when it connects.
        let guess = name.hasPrefix("ratgdo") ? "ratgdo_esphome" : name.hasPrefix("konnected") ? "konnected" : nil
        guard let driver = answer.kind == "esphome" ? seen?.driver ?? guess : answer.kind else {
            throw UsageError(
                "No ratgdo or Konnected named \(answer.name) was found on the network. Write ratgdo_esphome:\(answer.name) or konnected:\(answer.name)."
            )
        }
        self.driver = driver
        let isKnownToHaveNone = seen?.needsKey == false && !interview.arguments.has("--board-key")
        let given =
            isKnownToHaveNone
            ? "none" : try interview.ask("--board-key", Self.key, otherwise: seen == nil ? "none" : nil)
        key = given == "none" ? nil : given
        let host = name.contains(".") || name.contains(":") ? name : "\(name).local"
        board = DeviceFinder.Found(
            name: seen?.name ?? String(name.prefix { $0 != "." }), id: "",
            address: seen?.address ?? NetworkAddress(host: host, port: 6053), needsKey: key != nil, driver: driver)
    }
}
