import CLinux
import FoundationEssentials
import Glibc

/// Finds out whether AppArmor keeps the private broker from its files. Ubuntu's profile for Mosquitto lets it read a
/// configuration only under /etc/mosquitto.
enum AppArmor {
    /// The profile under which the kernel runs a program, such as `mosquitto (enforce)`. Empty without AppArmor.
    ///
    /// Only root may list the loaded profiles, so this starts the program for its help text, and looks at that process.
    static func label(of program: String) -> String {
        let folder = open("/", O_DIRECTORY | O_CLOEXEC)
        let nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC)
        let arguments = [strdup(program), strdup("-h"), nil]
        let child = hubd_spawn_dependent(arguments, folder, nowhere, nowhere)
        for argument in arguments { free(argument) }
        for descriptor in [folder, nowhere] { close(descriptor) }
        guard child > 0 else { return "" }
        // A process that has ended keeps its label until it is reaped.
        var ending = siginfo_t()
        waitid(P_PID, id_t(child), &ending, WEXITED | WNOWAIT)
        defer { waitpid(child, nil, 0) }
        return text(of: "/proc/\(child)/attr/apparmor/current").trimmed
    }

    /// Throws a failure that gives the fix, unless the broker is not confined or the profile's local additions have the
    /// rules that it needs.
    static func check(
        label: String, dataFolder: String, certificate: Certificate?, profiles: String = "/etc/apparmor.d"
    )
        throws(Failure)
    {
        // In a container the label starts with the container's own profile and a colon.
        let words = label.split(separator: ":").last?.split(separator: " ") ?? []
        guard words.last == "(enforce)", let profile = words.first, profile.hasSuffix("mosquitto") else { return }
        // The profile /usr/sbin/mosquitto is in the file usr.sbin.mosquitto.
        let file = profile.split(separator: "/").joined(separator: ".")
        let additions = text(of: "\(profiles)/local/\(file)").split(separator: "\n").filter {
            !$0.trimmed.hasPrefix("#")
        }
        let missing = rules(dataFolder, certificate).filter { rule in !additions.contains { $0.contains(rule) } }
        guard !missing.isEmpty else { return }
        throw Failure(
            "AppArmor keeps the private broker from its files. Add the line `\(missing.joined(separator: " "))` to "
                + "\(profiles)/local/\(file), and run `sudo apparmor_parser -r \(profiles)/\(file)`.")
    }

    /// Returns the AppArmor rules for the broker's own files, the files that it has in memory, and its certificate.
    private static func rules(_ dataFolder: String, _ certificate: Certificate?) -> [String] {
        // AppArmor judges a file by where its links lead.
        func real(_ path: some StringProtocol) -> String { URL(filePath: String(path)).resolvingSymlinksInPath().path }
        let certificates = [certificate?.file, certificate?.key].compactMap { $0.map { "\"\(real($0))\" r," } }
        return ["\"\(real(dataFolder))/mosquitto.*\" rw,", "/dev/shm/hubd-*/mosquitto.* rw,"] + certificates
    }

    private static func text(of path: String) -> String { (try? String(contentsOfFile: path, encoding: .utf8)) ?? "" }
}
