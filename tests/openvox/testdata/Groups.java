import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import java.util.regex.Pattern;

/** Prints, for each line of input, its number of groups, or -1 if it is no pattern. */
public class Groups {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in, StandardCharsets.UTF_8);
        StringBuilder out = new StringBuilder();
        while (in.hasNextLine()) {
            int groups = -1;
            try {
                groups = Pattern.compile(in.nextLine()).matcher("").groupCount();
            } catch (RuntimeException refused) {
                // -1 says it all.
            }
            out.append(groups).append('\n');
        }
        System.out.print(out);
    }
}
