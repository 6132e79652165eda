import { useRouter } from 'next/navigation';
import { withBase } from '@/lib/api/base-path';

/** Goes to one of `paths`, as following a link would. */
export function useNavigate(): (path: string) => void {
  const router = useRouter();
  return (path) => router.push(withBase(path));
}
