import Glibc

/// A copy of the service's last configuration that loaded, on which it starts while the one on disk is faulty.
///
/// The copy's place is fixed, since a faulty file cannot say where the data is. It holds the secrets, so it is private.
enum LastConfiguration {
    static let problem =
        "The configuration on disk is faulty, so the hub runs on the last one that loaded. `sudo hubd check` shows the fault"

    private static let name = "last-configuration.json"
    private static let file = "\(Invocation.usualData)/\(name)"
    private static let variable = "HUBD_TRIES_FIRST"

    /// Only the folder's owner uses the copy. Root must neither run what that user can write, nor leave it secrets.
    private static func applies(to path: String) -> Bool {
        var folder = stat()
        return path == Invocation.usualConfig && stat(Invocation.usualData, &folder) == 0
            && folder.st_uid == geteuid()
    }

    static func exists(for path: String) -> Bool { applies(to: path) && access(file, R_OK) == 0 }

    private static func read() -> ConfigFiles? {
        let descriptor = open(file, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { return nil }
        defer { close(descriptor) }
        return try? JSON.decode(readToEnd(descriptor))
    }

    /// Stores the files of a configuration that has loaded. If that fails the older copy goes, since it may hold a
    /// password that has been taken back.
    static func keep(_ document: Document, of path: String) {
        let files = document.sideFiles.files
        guard applies(to: path), read()?.isSame(as: files) != true else { return }
        do { try MadeFiles.write(Array(JSON.encode(files).utf8), as: name, below: Invocation.usualData) } catch {
            unlink(file)
        }
    }

    /// Returns the copy, joined with what the page has made, without any of the page's files that have a fault.
    static func setup(for path: String, plugins: [any Plugin.Type]) -> Setup? {
        guard applies(to: path), let files = read() else { return nil }
        func load(without faulty: [String]) throws -> Setup {
            let document = try Document(configurationAt: path, files: files, plugins: plugins) {
                let folder = $0.folder
                $0.contents = $0.contents.filter { !faulty.contains("\(folder)/\($0.key)") }
            }
            return try Setup(document, plugins: plugins).standingIn(for: path)
        }
        do { return try load(without: []) } catch {
            return try? load(without: (error as? ConfigFaults)?.all.map(\.place.file) ?? [])
        }
    }

    /// Whether this process has replaced one whose live plugins found a fault, and so must try the file first.
    static func takeOrderToTryFirst() -> Bool {
        defer { unsetenv(variable) }
        return getenv(variable) != nil
    }

    /// Runs the program anew if there is a copy, so that nothing is left of the plugins that a faulty file has made.
    static func startAgain(for path: String) {
        guard exists(for: path) else { return }
        setenv(variable, "1", 1)
        LocalTime.use(zone: nil)
        execv("/proc/self/exe", CommandLine.arguments.map { strdup($0) } + [nil])
    }
}
