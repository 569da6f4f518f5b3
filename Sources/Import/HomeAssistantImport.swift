import FoundationEssentials
import Glibc
import HubCore

/// `hubd import home-assistant`.
package var importCommand: Subcommand { HomeAssistantImport.command }

/// `hubd import home-assistant`.
enum HomeAssistantImport {
    static var command: Subcommand {
        Subcommand(
            "import home-assistant", operands: ["FOLDER"],
            summary:
                "Write a configuration from Home Assistant's folder, and say what will run. It changes nothing there, and overwrites nothing.",
            options: [
                .config,
                Subcommand.Option(
                    "--notify", "URL", help: "An ntfy topic, for all the notifiers that your automations use."), .json,
            ]
        ) { call in
            try call.reportingRefusals {
                let report = try run(
                    from: call.arguments.operands.first ?? "", to: call.configPath, ntfy: call.arguments["--notify"],
                    plugins: call.plugins)
                Console.say(call.arguments.has("--json") ? report.json.text : report.text)
            }
        }
    }

    static func run(from folder: String, to path: String, ntfy: String?, plugins: [any Plugin.Type]) throws
        -> ImportReport
    {
        let source = URL(filePath: folder).resolvingSymlinksInPath().path
        let target = URL(filePath: path).deletingLastPathComponent().resolvingSymlinksInPath().path
        guard !(target + "/").hasPrefix(source + "/") else {
            throw Reply.refused(
                "malformed", "Choose a file outside \(folder) with --config, so that it stays as it is.")
        }
        let document: Document
        do { document = try Document(path: "\(folder)/configuration.yaml", text: nil, dialect: .homeAssistant) } catch {
            throw Reply.refused("malformed", "\(error)")
        }

        var translation = Translation(document.root, folder: folder)
        var keeper = SecretKeeper(document.secrets)
        translation.pieces[0].node = translation.pieces[0].node.renaming(
            [:],
            adding: [("data", document.root.making(path == Invocation.usualConfig ? Invocation.usualData : "data"))])
        translation.pieces += services(for: translation, ntfy: ntfy)
        for (index, piece) in translation.pieces.enumerated() {
            translation.pieces[index].node = keeper.hide(in: piece.node, owner: piece.label)
        }
        let unreadable = Dictionary(document.faults.map { ($0.location, $0.problem) }) { first, _ in first }
        let sifting = try Sifting(translation, secrets: keeper.names, unreadable: unreadable, plugins: plugins)

        try write(
            files(
                for: sifting.pieces, at: document.root, keeper: keeper, folder: folder,
                main: URL(filePath: path).lastPathComponent), in: target, isService: path == Invocation.usualConfig)
        do { _ = try Setup(path: path, plugins: plugins) } catch {
            throw Reply.refused("failed", "\(path) was written, but needs mending:\n\(error)")
        }
        let unread = document.faults.filter { !$0.problem.contains("secrets.yaml") }.map { ($0.location, $0.problem) }
        let dropped = sifting.droppedKeys.sorted(by: \.key).map {
            ("the key \($0) of \($1[0])\($1.count > 1 ? " and \($1.count - 1) more" : "")", "the hub does not use it")
        }
        return ImportReport(
            path: path, pieces: sifting.pieces, leftOut: translation.leftOut + unread + dropped,
            advice: translation.advice)
    }

    /// The notifiers and the web server that automations need.
    private static func services(for translation: Translation, ntfy: String?) -> [Piece] {
        var names = Set<String>()
        var hasWebhook = false
        for piece in translation.pieces where piece.isRoutine {
            names.formUnion(piece.mentions.compactMap(EntityID.init).filter { $0.domain.word == "notify" }.map(\.name))
            piece.node.visit { part in
                hasWebhook = hasWebhook || part["webhook_id"] != nil
                if part.value("domain")?.text == "mobile_app", let phone = part.value("device_id")?.text?.slug {
                    names.insert("mobile_app_\(phone)")
                }
            }
        }
        let notifiers = ntfy.map { url in
            names.subtracting(["send_message", "persistent_notification", ""]).sorted().map {
                Piece("notify", $0, translation.root.making(json: ["ntfy": .string(url), "events": []]))
            }
        }
        let password = Data(OS.randomBytes(18)).base64EncodedString()
        return (notifiers ?? [])
            + (hasWebhook ? [Piece("web", nil, translation.root.making(json: ["password": .string(password)]))] : [])
    }

    /// Returns the files to write, each with its path below the configuration's folder.
    private static func files(
        for pieces: [Piece], at root: YAMLNode, keeper: SecretKeeper, folder: String, main: String
    ) -> [(path: String, text: String)] {
        let whole = pieces.configuration(at: root)
        var files: [(path: String, text: String)] = []
        let sections = whole.entries.map { entry -> (String, YAMLNode?) in
            guard
                let file = ["automations": "automations.yaml", "script": "scripts.yaml", "scene": "scenes.yaml"][
                    entry.key]
            else { return (entry.key, entry.value) }
            files.append((file, entry.value.written))
            var include = entry.value
            include.reference = .include(file)
            return (entry.key, include)
        }
        let rest = root.making(
            pieces.filter { !$0.isRoutine }.compactMap { piece in
                piece.missing.map {
                    root.making(members: [
                        ("what", root.making(piece.label)), ("missing", root.making($0)),
                        ("key", root.making(piece.key)), ("settings", piece.node),
                    ])
                }
            })
        if !rest.items.isEmpty {
            files.append(("left-out.yaml", "# The hub does not read this file.\n" + rest.written))
        }
        for kind in ["blueprints", "custom_templates"] {
            for path in ((try? FileManager.default.subpathsOfDirectory(atPath: "\(folder)/\(kind)")) ?? []).sorted()
            where [".yaml", ".yml", ".jinja"].contains(where: path.hasSuffix) {
                if let text = try? String(contentsOfFile: "\(folder)/\(kind)/\(path)", encoding: .utf8) {
                    files.append(("\(kind)/\(path)", text))
                }
            }
        }
        let secrets = keeper.file(for: root.making([whole, rest]))
        return files
            + (secrets.entries.isEmpty ? [] : [("secrets.yaml", "# Keep this file to yourself.\n" + secrets.written)])
            + [(main, root.making(members: sections).written)]
    }

    private static func write(_ files: [(path: String, text: String)], in folder: String, isService: Bool) throws {
        if let present = files.last(where: { access("\(folder)/\($0.path)", F_OK) == 0 }) {
            throw Reply.refused(
                "exists",
                "\(folder)/\(present.path) is there already, so nothing was written. Choose another folder with --config."
            )
        }
        for (path, text) in files {
            let file = URL(filePath: "\(folder)/\(path)")
            try? FileManager.default.createDirectory(
                at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
            do {
                try OS.createFile(
                    file.path, text, mode: ["secrets.yaml", "left-out.yaml"].contains(path) ? 0o600 : 0o644)
            } catch {
                throw Reply.refused("failed", "\(error) Use sudo, or choose a file with --config.")
            }
            if isService, path == "secrets.yaml", let user = getpwnam("hubd")?.pointee {
                _ = chown(file.path, user.pw_uid, user.pw_gid)
            }
        }
    }
}
