import FoundationEssentials
import HubCore
import Sealing

// The garage's part of the command line.
extension Garage {
    public static var commands: [Subcommand] { doorCommands + pinCommands + keyCommands + [send] }

    private static var doorCommands: [Subcommand] {
        [
            ("open", "Open a door. Its name is needed only if there are several."),
            ("close", "Close a door, after its warning."),
            ("stop", "Hold a door, and stop it if two sensors show it moving."),
            ("toggle", "Press the button of a door, also of one whose state is unknown."),
            ("hold", "Keep a door from closing by itself, until it next closes."),
            ("release", "End the hold."),
        ].map { .remote("door \($0)", operands: ["[DOOR]"], summary: $1) }
    }

    private static var pinCommands: [Subcommand] {
        let limits: [Subcommand.Option] = [
            .init(
                "--door", "DOOR", repeats: true,
                help: "A door that it opens, or a lock by its entity id. Repeat it for several."),
            .init("--from", "TIME", help: "Its start, such as 2026-03-02, \"2026-03-02 18:00\" or 2h; or none."),
            .init("--until", "TIME", help: "Its end. A day counts whole."),
            .init(
                "--window", "WINDOW", repeats: true,
                help: "Such as \"mon-fri 08:00-17:00\"; or none. Repeat it for several."),
            .init("--calendar", "ENTITY", help: "It is valid only during this calendar's events; or none."),
            .init(
                "--event", "TITLE",
                help: "Only the events with this title count, where * stands for any words; or none."),
            .init("--uses", "N", help: "How often it may open a door; or none."),
            .init("--digits", "N", help: "The length of a generated PIN, 5 to 12. It is 8 if left out."),
            .init("--ask", asking: "PIN: ", help: "Read a PIN of your own from the terminal or standard input."),
        ]
        return [
            .remote("pin add", operands: ["NAME"], summary: "Make a PIN for someone, and show it.", options: limits),
            .remote("pin list", summary: "List the PINs, with their digits and limits."),
            .remote(
                "pin edit", operands: ["SLOT|NAME"], summary: "Change a PIN's name, digits or limits.",
                options: [.init("--name", "NAME", help: "A new name."), .init("--new", help: "Generate new digits.")]
                    + limits),
            .remote("pin remove", operands: ["SLOT|NAME"], summary: "Take a PIN back."),
            .remote(
                "pin unlock", operands: ["[CHANNEL]"],
                summary: "End a lockout, such as the broker's or the keypad's, or all."),
        ]
    }

    private static var keyCommands: [Subcommand] {
        [
            .remote(
                "key add", operands: ["NAME"], summary: "Make a key for sealed commands, and print the client's file."),
            .remote("key list", summary: "List the clients that have a key."),
            .remote("key remove", operands: ["NAME"], summary: "Take a key back."),
        ]
    }

    private static var send: Subcommand {
        Subcommand(
            "send", operands: ["DOOR", "COMMAND"],
            summary: "Seal a command with a PIN from the terminal, and send it through the broker.",
            options: [.init("--client", "FILE", help: "The file that `hubd key add` printed."), .json]
        ) { call in
            let arguments = call.arguments
            let door = try arguments.operand("DOOR", .name)
            guard let command = Door.Command(rawValue: arguments.operands[1].uppercased()) else {
                throw UsageError(
                    "COMMAND is one of \(Door.Command.allCases.map { $0.rawValue.lowercased() }.joined(separator: ", "))."
                )
            }
            guard let file = arguments["--client"] else {
                throw UsageError("Name the client's file with --client FILE.")
            }
            let (name, key, hub) = try Config.read(file: file) {
                ($0.value("name", .name), $0.value("key", clientKey), DistantHub($0.section("mqtt")))
            }
            let pin = Console.askSecret("PIN: ")
            guard Pin.isValid(pin) else { throw UsageError("A PIN is 5 to 12 digits.") }
            let message = JSON.object(["pin": .string(pin), "command": .string(command.rawValue)]).text
            try call.reportingRefusals {
                let reply = try hub.ask(EntityID(.cover, door), on: "\(DoorAccess.pinRoot(hub.topics))/\(door)") {
                    let nonce = OS.randomBytes(SecretBox.nonceLength)
                    return SealedCommand(message, door: door, time: Date(), client: name, key: key, nonce: nonce)
                        .payload
                }
                try Reply.check(reply)
                Console.say(arguments.has("--json") ? reply.text : reply["message"].string?.printable ?? "Done.")
            }
        }
    }

    private static var clientKey: Format<[UInt8]> {
        Format(example: "the line that `hubd key add` printed", placeholder: []) { text throws(BadValue) in
            guard let key = Data(base64Encoded: text), key.count == SecretBox.keyLength else {
                throw BadValue("is not a key", fix: "Copy it whole from `hubd key add`")
            }
            return Array(key)
        }.secret
    }
}
